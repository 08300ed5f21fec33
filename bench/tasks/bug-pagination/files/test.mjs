import assert from "node:assert/strict";
import { paginate } from "./src/page.mjs";

assert.equal(paginate([1, 2, 3, 4], 1, 2).pages, 2);
assert.deepEqual(paginate([1, 2, 3, 4], 2, 2).items, [3, 4]);
console.log("ok");
