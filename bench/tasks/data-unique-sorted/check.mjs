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
  unchanged("tags.txt", "cbbeb4a871a1");
  assert.deepEqual(read("unique.txt").trim().split(/\r?\n/), [
    "api",
    "billing",
    "cache",
    "network",
    "search",
    "storage",
  ]);
} catch (error) {
  console.log(error.message);
  process.exitCode = 1;
}
