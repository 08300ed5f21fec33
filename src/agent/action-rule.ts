import type { Entry } from "../core/transcript.js";

export const ACTION_RULES = ["by-state", "calls-only", "always-free"] as const;

/** When a step may write prose instead of calls. */
export type ActionRule = (typeof ACTION_RULES)[number];

/**
 * Left free on a first step, a small model chats instead of looking, and after a failure it claims success.
 * Held to calls after a success, it repeats its last call instead of stopping.
 */
export function allowsProse(rule: ActionRule, afterSuccess: boolean): boolean {
  return rule === "always-free" || (rule === "by-state" && afterSuccess);
}

export function lastStepSucceeded(entries: readonly Entry[]): boolean {
  const last = entries.findLast(({ role }) => role !== "notice");
  return last?.role === "results" && last.results.every(({ ok }) => ok);
}
