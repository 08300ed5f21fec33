import assert from "node:assert/strict";
import { createCache } from "./cache.mjs";

let calls = 0;
const cache = createCache(async () => ++calls);
assert.deepEqual(await Promise.all([cache.get("a"), cache.get("a")]), [1, 1]);
console.log("ok");
