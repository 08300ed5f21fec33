import { take } from "./stock.mjs";

// Returns the items that could not be supplied. An item may be listed twice.
export const fulfil = (db, skus) => skus.filter((sku) => !take(db, sku));
