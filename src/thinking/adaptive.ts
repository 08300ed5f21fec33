import { type Entry, lastActive } from "../core/transcript.js";

/** By how often the work has gone wrong. */
const BUDGETS = ["off", 512, 1024] as const;

/** The cheapest try comes first. There is thought only after a failure, and more in a later attempt. */
export function adaptiveBudget(entries: readonly Entry[], attempt: number = 1): (typeof BUDGETS)[number] {
  const last = lastActive(entries);
  const hasTried = entries
    .slice(entries.findLastIndex(({ role }) => role === "user"))
    .some(({ role }) => role === "assistant");
  // A notice that is not passive says that something went wrong.
  const hasFailed =
    hasTried && (last?.role === "results" ? last.results.some(({ ok }) => !ok) : last?.role === "notice");
  return BUDGETS[Math.min(attempt - 1 + Number(hasFailed), BUDGETS.length - 1)] as (typeof BUDGETS)[number];
}
