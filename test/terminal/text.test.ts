import { stripVTControlCharacters } from "node:util";
import { expect, test } from "vitest";
import { numberedDiff } from "../../src/cli/output/numbered-diff.js";
import { ProgressView } from "../../src/cli/output/progress-view.js";
import { diffBlock } from "../../src/cli/terminal/text/diffs.js";

const shown = (before, after) => numberedDiff(before, after).map(({ number, text }) => `${number} ${text}`);

test("a long line of a diff keeps its mark and its indentation when it is cut", () => {
  const [item, nested] = [`- ${"item ".repeat(50)}\n`, `    ${"word ".repeat(50)}\n`];
  const { rows } = diffBlock(numberedDiff(item, item + nested));
  const starts = rows.map(({ lead, text }) => stripVTControlCharacters(lead + text).slice(0, 14));
  expect(starts).toEqual(["  1   - item i", "  2 +     word"]);
});

test.each(["\n", "\r\n"])("a diff numbers removed lines as they were, and the others as they will be: %j", (end) => {
  const lines = [..."abcdefghijkl"].map((letter) => letter + end);
  expect(shown(lines.join(""), [...lines.slice(1, -1), `L${end}`].join(""))).toEqual([
    ...[" 1 -a", " 1  b", " 2  c", " 3  d", " ⋮  "],
    ...[" 8  i", " 9  j", "10  k", "12 -l", "11 +L"],
  ]);
});

test("a diff too large to match up still holds every line", () => {
  const text = (letter) => Array.from({ length: 600 }, (_, at) => `${letter}${at}\n`).join("");
  const lines = shown(text("a"), text("b"));
  expect([lines.length, lines[599], lines[600]]).toEqual([1200, "600 -a599", "  1 +b0"]);
});

function progressOf(events) {
  let output = "";
  const view = new ProgressView({ write: (text) => (output += text) });
  for (const event of events) view.show(event);
  return output;
}

test("the gauge of curb run follows a changed budget", () => {
  const output = progressOf([
    { type: "step_started", step: 1, prelude: "bounded", budget: 100 },
    { type: "budget_changed", step: 1, budget: 200 },
    { type: "thought_delta", step: 1, text: "Hm", tokens: 100 },
  ]);
  expect(output).toBe("step 1: thinking [######------] 100/200 tokens  Hm\n");
});

test("a download's small files share one line", () => {
  const file = (name, totalBytes) => ({ type: "weights_progress", phase: "download", name, doneBytes: 0, totalBytes });
  expect(progressOf([file("config.json", 900), file("merges.txt", 4e5), file("model.safetensors", 6e9)])).toBe(
    "download the model's small files\ndownload [------------] 0 of 6000 MB model.safetensors\n",
  );
});
