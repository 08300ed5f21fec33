import assert from "node:assert/strict";
import { evaluate } from "./calc.mjs";

assert.equal(evaluate("2 * (3 + 4)"), 14);
assert.equal(evaluate("10 - 3 - 2"), 5);
console.log("ok");
