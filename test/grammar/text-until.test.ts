import fc from "fast-check";
import { expect, test } from "vitest";
import { repeat, sequence } from "../../src/grammar/expressions.js";
import { assembleGrammar, Rules } from "../../src/grammar/rules.js";
import { textUntil } from "../../src/grammar/text-until.js";
import { judge } from "../support/judge.js";
import { nearMisses } from "../support/near-misses.js";

test.each([
  [["</a>", "<b>"]],
  [["[THINK]", "[/THINK]", "<|end|>"]],
  [["\n</p>"]],
  [["^-]\\", "é😀!", "#"]],
  [["<ab", "<abc>"]],
])("text without %j is what a substring test says", async (markers) => {
  const rules = new Rules();
  const { character, tail } = textUntil(rules, "text", markers);
  rules.define("root", sequence(repeat(character, 0), tail));
  const accepts = await judge(assembleGrammar(rules));
  const agrees = (text) => accepts(text) === !markers.some((marker) => text.includes(marker));
  fc.assert(fc.property(nearMisses(markers), agrees), { seed: 1, numRuns: 500 });
});

test("markers that could overlap are refused", () => {
  expect(() => textUntil(new Rules(), "text", ["```"])).toThrow(/first character/);
});
