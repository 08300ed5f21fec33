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
  unchanged("lib/text.mjs", "e478d4e0f483");
  unchanged("lib/index.mjs", "5e06d17a4c73");
  unchanged("lib/card.mjs", "3810e92a2f95");
  unchanged("main.mjs", "034205ad9c4b");
  assert.match(answer, /truncate/i, "The reply lacks the right function.");
  assert.doesNotMatch(answer, /squeeze|slugify|capitalize|countWords/i, "The reply names other functions too.");
} catch (error) {
  console.log(error.message);
  process.exitCode = 1;
}
