import { expect, test } from "vitest";
import { RepetitionWatch } from "../../src/models/repetition.js";

/** How many characters pass before the watch objects. */
function stopsAfter(text) {
  const watch = new RepetitionWatch();
  for (let at = 0; at < text.length; at += 5) if (watch.push(text.slice(at, at + 5))) return at;
  return Infinity;
}

test.each([
  ["one character", "a", 4200],
  ["a paragraph", Array.from({ length: 150 }, (_, index) => `${index}\n`).join(""), 9000],
  ["a phrase", "and then it goes on ", 1100],
  ["a line", "print(1)\\n", 2700],
])("%s without end is stopped", (_, unit, within) => {
  expect(stopsAfter(`some start ${unit.repeat(5000)}`)).toBeLessThan(within);
});

test.each([
  ["200 equal rows", "0,0,0,unknown,unknown,unknown\n".repeat(200)],
  ["200 equal rows in JSON", "<tr>\\n  <td></td>\\n</tr>\\n".repeat(200)],
  ["5,000 like rows", Array.from({ length: 5000 }, (_, index) => `row ${index}, `).join("")],
  ["200 equal wide rows", `${"0,".repeat(85)}\n`.repeat(200)],
  ["a list of 400 zeros", "0, ".repeat(400)],
  ["a ruler", "=".repeat(200)],
])("%s pass", (_, text) => {
  expect(stopsAfter(text)).toBe(Infinity);
});

test("prose, which holds no file, is stopped after a few rounds", () => {
  const round = `${Array.from({ length: 100 }, (_, index) => index).join(" ")}\n`;
  expect([2, 5].map((rounds) => new RepetitionWatch().push(round.repeat(rounds), true))).toEqual([false, true]);
  expect(new RepetitionWatch().push(round.repeat(5))).toBe(false);
});
