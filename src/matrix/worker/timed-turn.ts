import { messageOf } from "../../core/errors.js";
import type { CurbEvent } from "../../core/events.js";
import type { Ended, Reporter } from "./protocol.js";

/** Runs a turn against the cell's clock, and reports its events. */
export async function timedTurn(
  turn: (signal: AbortSignal) => AsyncIterable<CurbEvent>,
  timeoutMs: number,
  report: Reporter,
): Promise<Ended> {
  const started = performance.now();
  const elapsed = (): number => Math.min(performance.now() - started, timeoutMs);
  const signal = AbortSignal.timeout(Math.ceil(timeoutMs));
  let ended: Pick<Ended, "ending" | "error" | "verdict"> = { ending: "crash" };
  let reply: string | undefined;
  try {
    for await (const event of turn(signal)) {
      report({ type: "event", event, atMs: elapsed() });
      if (event.type === "reply") reply = event.text;
      if (event.type !== "turn_finished") continue;
      const { reason, error, verdict } = event;
      ended = { ending: reason === "interrupted" ? "timeout" : reason, error, verdict };
    }
  } catch (error) {
    ended = { ending: signal.aborted ? "timeout" : "crash", error: messageOf(error) };
  }
  return { type: "ended", ...ended, reply, wallMs: elapsed() };
}
