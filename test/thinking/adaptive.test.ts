import { expect, test } from "vitest";
import { adaptiveBudget } from "../../src/thinking/adaptive.js";

const asked = { role: "user", text: "Fix it." };
const step = { role: "assistant", calls: [] };
const results = (ok) => ({ role: "results", results: [{ ok: true }, { ok }] });
const failing = { role: "notice", text: "The check fails." };

test.each([
  ["a new request", [asked], 1, "off"],
  ["a check that failed before any try", [asked, step, results(false), asked, failing], 1, "off"],
  ["a success", [asked, step, results(true)], 1, "off"],
  ["a failed call", [asked, step, results(false)], 1, 512],
  ["a reply that the check refused", [asked, step, failing], 1, 512],
  ["a notice that only informs", [asked, step, results(true), { ...failing, passive: true }], 1, "off"],
  ["a second attempt", [asked, failing], 2, 512],
  ["many attempts", [asked, step, failing], 9, 1024],
])("the budget after %s", (_, entries, attempt, budget) => {
  expect(adaptiveBudget(entries, attempt)).toBe(budget);
});
