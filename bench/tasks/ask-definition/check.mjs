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
  unchanged("src/prices.mjs", "08efe636cecb");
  unchanged("src/helpers.mjs", "eba127df0c5d");
  unchanged("src/format.mjs", "30dc614f8f42");
  assert.match(answer, /\bhelpers\.mjs\b/, "The reply lacks the right file.");
  assert.doesNotMatch(answer, /\b(prices|format)\.mjs\b/, "The reply names other files too.");
} catch (error) {
  console.log(error.message);
  process.exitCode = 1;
}
