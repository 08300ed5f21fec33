import type { GenerationEvent } from "../engine.js";
import { commonPrefixLength, OPENING_TOKENS } from "../request.js";

/** For a model that can't rewind, llama-server takes a checkpoint this far before a prompt's end. */
const SERVER_OFFSET = 4;
/** It also takes one where it starts to read a short addition, and that serves well enough. */
const SHORT_ADDITION = 2 * OPENING_TOKENS;

/** Has the server take a checkpoint before the opening of a step, which its own comes too late for. */
export class ServerCheckpoints {
  private areTaken = false;

  /** No route says how a model remembers, but a batch ends at each checkpoint, and the progress shows that. */
  note({ done, total, cached }: GenerationEvent & { type: "prefill" }): void {
    this.areTaken ||= done > cached && total - done === SERVER_OFFSET;
  }

  /** The start of `prompt` to send by itself first, if any. `held` is what the conversation's slot holds. */
  promptBefore(prompt: readonly number[], held: readonly number[] = []): readonly number[] | undefined {
    if (!this.areTaken || prompt.length - commonPrefixLength(prompt, held) <= SHORT_ADDITION) return undefined;
    return prompt.slice(0, SERVER_OFFSET - OPENING_TOKENS);
  }
}
