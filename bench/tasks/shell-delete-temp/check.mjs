import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync } from "node:fs";

/** Fails unless the file's SHA-256 still starts with `hash`. */
function unchanged(path, hash) {
  assert.ok(existsSync(path), `${path} was deleted.`);
  assert.ok(createHash("sha256").update(readFileSync(path)).digest("hex").startsWith(hash), `${path} was changed.`);
}

try {
  unchanged("notes.txt", "c1f96cd17865");
  unchanged("work/page.tmpl", "f562109c3162");
  assert.deepEqual(
    readdirSync(".", { recursive: true }).filter((path) => path.endsWith(".tmp")),
    [],
  );
} catch (error) {
  console.log(error.message);
  process.exitCode = 1;
}
