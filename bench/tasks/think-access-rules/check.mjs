import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";

/** Fails unless the file's SHA-256 still starts with `hash`. */
function unchanged(path, hash) {
  assert.ok(existsSync(path), `${path} was deleted.`);
  assert.ok(createHash("sha256").update(readFileSync(path)).digest("hex").startsWith(hash), `${path} was changed.`);
}

/** The paragraph after the reply's last "Answer:", or else the whole reply. */
function finalAnswer() {
  const reply = readFileSync(0, "utf8").replace(/[*`]/g, "");
  return [...reply.matchAll(/\banswer(?: is)?\s*:\s*(.+(?:\n.+)*)/gi)].at(-1)?.[1] ?? reply;
}

try {
  const answer = finalAnswer();
  unchanged("POLICY.md", "e66269edc553");
  unchanged("requests.txt", "64a4f26e5b03");
  const numbers = [...new Set(answer.match(/\d+/g) ?? [])].map(Number).sort((a, b) => a - b);
  assert.deepEqual(numbers, [2, 5, 7, 8, 10]);
} catch (error) {
  console.log(error.message);
  process.exitCode = 1;
}
