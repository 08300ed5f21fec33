import { withDefaults } from "./defaults.mjs";

export const createOrder = (id) => withDefaults({ id });

export function addItem(order, item) {
  order.items.push(item);
  if (item.cents > 10000) order.shipping.insured = true;
}
