import assert from "node:assert/strict";
import { average } from "./stats.mjs";

assert.equal(average([3, 6, 9]), 6);
assert.equal(average([]), 0);
console.log("ok");
