export const ACTION_RULES = ["by-state", "calls-only", "always-free"] as const;

/** When a step may write prose instead of calls. */
export type ActionRule = (typeof ACTION_RULES)[number];

/**
 * Left free on a first step, a small model chats instead of looking, and after a failure it claims success.
 * Held to calls after a success, it repeats its last call instead of stopping.
 */
export function allowsProse(rule: ActionRule, lastStepSucceeded: boolean): boolean {
  return rule === "always-free" || (rule === "by-state" && lastStepSucceeded);
}
