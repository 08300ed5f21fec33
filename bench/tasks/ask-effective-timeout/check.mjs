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
  unchanged("start.sh", "d108fbec4279");
  unchanged("src/main.mjs", "a16f3650191c");
  unchanged("src/settings.mjs", "018ebfa1e9bd");
  unchanged("config/default.json", "8ab62da68336");
  unchanged("config/staging.json", "f8faa6ba01f7");
  unchanged("config/production.json", "1edf77c975d5");
  const numbers =
    answer
      .replace(/(?<=\d)[,_ ](?=\d{3}\b)/g, "")
      .match(/\d+(\.\d+)?/g)
      ?.map(Number) ?? [];
  assert.ok(numbers.includes(12250), "The reply lacks the right timeout.");
  // The parts of the sum may be shown.
  assert.ok(
    numbers.every((n) => [12250, 12.25, 12000, 1000, 250, 12].includes(n)),
    "The reply gives other values too.",
  );
} catch (error) {
  console.log(error.message);
  process.exitCode = 1;
}
