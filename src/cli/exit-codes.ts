import type { TurnEndReason } from "../core/events.js";

export const EXIT = { ok: 0, failed: 1, usage: 2, forced: 3, interrupted: 130 } as const;

export const EXIT_BY_REASON: Readonly<Record<TurnEndReason, number>> = {
  reply: EXIT.ok,
  failed: EXIT.failed,
  max_steps: EXIT.forced,
  loop_guard: EXIT.forced,
  interrupted: EXIT.interrupted,
};
