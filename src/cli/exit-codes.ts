import type { TurnEndReason, TurnFinishedEvent } from "../core/events.js";

export const EXIT = { ok: 0, failed: 1, usage: 2, forced: 3, checkFails: 4, notDone: 5, interrupted: 130 } as const;

const EXIT_BY_REASON: Readonly<Record<TurnEndReason, number>> = {
  reply: EXIT.ok,
  failed: EXIT.failed,
  max_steps: EXIT.forced,
  loop_guard: EXIT.forced,
  interrupted: EXIT.interrupted,
};

export function exitCodeFor({ reason, verdict = "done" }: TurnFinishedEvent): number {
  const code = EXIT_BY_REASON[reason];
  if (verdict === "done" || code === EXIT.failed || code === EXIT.interrupted) return code;
  return verdict === "check_fails" ? EXIT.checkFails : EXIT.notDone;
}
