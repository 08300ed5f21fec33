import { z } from "zod";
import type { ServerClient } from "./client.js";
import { ONE_LETTER } from "./completion.js";

/** The default of the server's --slot-prompt-similarity: a slot is alike if it holds more of a prompt than this. */
export const ALIKE_SHARE = 0.1;

/** What is known of one conversation's place on the server. */
export interface Seat {
  slot?: number;
  prompt?: readonly number[];
  /** That prompt and the output that came of it. */
  held?: number[];
  /** The token limit of its last request, if that was left before its end. The server may not have noticed yet. */
  abandoned?: number;
}

const Served = z.object({ id_slot: z.number(), timings: z.object({ cache_n: z.number() }) });

/** Has the server read a prompt, only for what that does to its slots. */
export function leaveInSlot(
  client: ServerClient,
  prompt: readonly number[],
  slot?: number,
  signal?: AbortSignal,
): Promise<z.infer<typeof Served>> {
  const body = { prompt, id_slot: slot, cache_prompt: true, n_predict: 1, grammar: ONE_LETTER };
  return client.call({ path: "/completion", body, answer: Served, signal });
}
