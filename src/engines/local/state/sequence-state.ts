import type { LlamaContext, LlamaContextSequence, Token } from "node-llama-cpp";
import { guardSlidingWindow } from "../internals.js";
import { checkpointBytes } from "../loading/machine.js";
import { Checkpoints } from "./checkpoints.js";
import { readStateTokens } from "./state-file.js";

/** One of a context's sequences, and the ways to change what it holds without evaluating. */
export class SequenceState {
  sequence: LlamaContextSequence;
  checkpoints: Checkpoints;

  constructor(private readonly context: LlamaContext) {
    guardSlidingWindow(context);
    [this.sequence, this.checkpoints] = this.newSequence();
  }

  /** Keeps as much of the start that it shares with `tokens` as the model's memory allows. */
  async rewindTo(tokens: Token[]): Promise<void> {
    await this.sequence.adaptStateToTokens(tokens, false);
  }

  /** Replaces what it holds. A failure leaves it empty. */
  async load(path: string): Promise<void> {
    // Loading keeps every checkpoint, so first drop those that the new content doesn't start with.
    await this.rewindTo(Array.from(await readStateTokens(path)) as Token[]);
    try {
      await this.sequence.loadStateFromFile(path, { acceptRisk: true });
    } catch (error) {
      // A part may have been loaded, which the library neither knows of nor clears.
      await this.sequence.dispose();
      [this.sequence, this.checkpoints] = this.newSequence();
      throw error;
    }
    await this.checkpoints.takeIfPast(0);
  }

  private newSequence(): [LlamaContextSequence, Checkpoints] {
    // `tokenLimit` stops every generation short of the point where the library would shift the context.
    const sequence = this.context.getSequence({ checkpoints: { interval: false } });
    return [sequence, new Checkpoints(sequence, checkpointBytes() / this.context.totalSequences)];
  }
}
