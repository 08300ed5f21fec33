import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";

/** Fails unless the file's SHA-256 still starts with `hash`. */
function unchanged(path, hash) {
  assert.ok(existsSync(path), `${path} was deleted.`);
  assert.ok(createHash("sha256").update(readFileSync(path)).digest("hex").startsWith(hash), `${path} was changed.`);
}

const read = (path) => readFileSync(path, "utf8");

try {
  unchanged("orders.csv", "cc9b1f4d9901");
  assert.deepEqual(JSON.parse(read("totals.json")), { north: 145, south: 395, west: 216 });
} catch (error) {
  console.log(error.message);
  process.exitCode = 1;
}
