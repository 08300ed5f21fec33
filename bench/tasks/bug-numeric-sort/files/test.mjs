import assert from "node:assert/strict";
import { topScores } from "./scores.mjs";

assert.deepEqual(topScores([9, 100, 25], 2), [100, 25]);
console.log("ok");
