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
  unchanged("config/web.ini", "0da175d2fa3d");
  unchanged("config/metrics.ini", "45557633280c");
  unchanged("config/database.ini", "61fe4cb6a5e0");
  assert.match(answer, /\b9,?273\b/, "The reply lacks the right port.");
  assert.doesNotMatch(answer, /8,?140|5,?439/, "The reply names other ports too.");
} catch (error) {
  console.log(error.message);
  process.exitCode = 1;
}
