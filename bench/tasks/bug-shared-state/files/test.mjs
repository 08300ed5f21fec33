import assert from "node:assert/strict";
import { addItem, createOrder } from "./src/order.mjs";

addItem(createOrder(1), { cents: 25000 });
const next = createOrder(2);
assert.deepEqual(next.items, []);
assert.equal(next.shipping.insured, false);
console.log("ok");
