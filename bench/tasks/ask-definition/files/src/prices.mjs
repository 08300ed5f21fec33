import { formatPrice } from "./helpers.mjs";

export const priceTag = (item) => `${item.name}: ${formatPrice(item.cents)}`;
