import { CurbError } from "../core/errors.js";

/** Not even the shortest reply fits in less. */
const MIN_ACTION_TOKENS = 32;

export function requireRoom(promptTokens: number, contextSize: number): void {
  if (promptTokens + MIN_ACTION_TOKENS <= contextSize) return;
  throw new CurbError(
    `The conversation (${promptTokens} tokens) no longer fits the context of ${contextSize}. Raise --context (on a server, its --ctx-size too), or give a smaller task.`,
  );
}
