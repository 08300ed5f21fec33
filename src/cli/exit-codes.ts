import type { TurnEndReason, TurnFinishedEvent } from "../core/events.js";

export const EXIT = { ok: 0, failed: 1, usage: 2, forced: 3, checkFails: 4, interrupted: 130 } as const;

const EXIT_BY_REASON: Readonly<Record<TurnEndReason, number>> = {
  reply: EXIT.ok,
  failed: EXIT.failed,
  max_steps: EXIT.forced,
  loop_guard: EXIT.forced,
  interrupted: EXIT.interrupted,
};

export function exitCodeFor({ reason, checkPassed }: TurnFinishedEvent): number {
  const code = EXIT_BY_REASON[reason];
  return checkPassed === false && (code === EXIT.ok || code === EXIT.forced) ? EXIT.checkFails : code;
}
