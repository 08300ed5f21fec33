import { expect, test } from "vitest";
import { planThinking } from "../../src/thinking/plan.js";
import { budgetFor, finalBudget, parseThinking, secondsOf } from "../../src/thinking/setting.js";

test.each([
  ["64", 64],
  [" 32768 ", 32_768],
  ["on", 1500],
  ["LOW", 1024],
  ["medium", 4096],
  ["high", 16_384],
  ["xhigh", 32_768],
  ["off", "off"],
  ["unbounded", "unbounded"],
])("%s is a budget of %s", (text, budget) => {
  expect(budgetFor(parseThinking(text), [], 8192)).toBe(budget);
});

test("a time is a number of seconds or minutes", () => {
  expect(["20S", "1.5m"].map((text) => secondsOf(parseThinking(text)))).toEqual([20, 90]);
});

test("a cap on the whole step leaves the action its share", () => {
  const conditions = { thinking: 1500, contextSize: 32_768, promptTokens: 0, safetyMargin: 1024, expectedOutput: 512 };
  const budgets = [4000, 2000, 200, 50].map((maxTokens) => planThinking({ ...conditions, maxTokens }).budget);
  expect(budgets).toEqual([1500, 1472, 84, 0]);
});

test("auto follows the context size", () => {
  const sizes = [16_384, 16_385, 32_768, 65_536, 131_072, 131_073];
  expect(sizes.map((size) => budgetFor("auto", [], size))).toEqual([1024, 4096, 4096, 8192, 16_384, 32_768]);
});

test.each(["63", "32769", "-1", "1e3", "100.5", "", "lots", "0s", "61m", "2h"])(
  "%j is refused with the range",
  (text) => {
    expect(() => parseThinking(text)).toThrow(/64 to 32768/);
  },
);

test("0 is refused, naming both of its meanings", () => {
  expect(() => parseThinking(0)).toThrow(/"off" or "unbounded"/);
});

const plan = (thinking, room, more = {}) =>
  planThinking({
    thinking,
    contextSize: 8192,
    promptTokens: 8192 - 1024 - room,
    safetyMargin: 1024,
    expectedOutput: 512,
    ...more,
  });

test.each([
  [1500, 5000, false, "bounded", 1500],
  [1500, 700, false, "bounded", 700],
  [1500, 256, false, "bounded", 256],
  [1500, 255, false, "disabled", 0],
  [128, 128, false, "bounded", 128],
  [128, 127, false, "disabled", 0],
  ["unbounded", 300, false, "unbounded", null],
  ["unbounded", 255, false, "disabled", 0],
  [1500, 5000, true, "unbounded", null],
  [1500, 255, true, "disabled", 0],
  ["off", 5000, true, "disabled", 0],
])("%s with room for %i (final: %s) is %s at %s", (thinking, room, final, variant, budget) => {
  expect(plan(final ? finalBudget(thinking) : thinking, room)).toMatchObject({ variant, budget });
});

test("the backstop is a quarter and 48 over the budget", () => {
  expect(plan(400, 5000).budgetBackstop).toBe(548);
});

test("the action keeps its room where expectedOutput is above the margin", () => {
  expect(plan(4096, 3000, { expectedOutput: 2000 }).budget).toBe(3000 + 1024 - 2000 - 16);
});
