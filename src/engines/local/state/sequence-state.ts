import type { LlamaContext, LlamaContextSequence, Token } from "node-llama-cpp";

const MAX_CHECKPOINT_BYTES = 1024 ** 3;

/** One of a context's sequences, and the ways to change what it holds without evaluating. */
export class SequenceState {
  sequence: LlamaContextSequence;

  constructor(private readonly context: LlamaContext) {
    this.sequence = this.newSequence();
  }

  /** Keeps as much of the start that it shares with `tokens` as the model's memory allows. */
  async rewindTo(tokens: Token[]): Promise<void> {
    await this.sequence.adaptStateToTokens(tokens.slice(0, this.rewindTarget(tokens)), false);
  }

  /** Replaces what it holds. A failure leaves it empty. */
  async load(path: string): Promise<void> {
    // Loading alone would keep the checkpoints of the old content.
    await this.sequence.clearHistory();
    try {
      await this.sequence.loadStateFromFile(path, { acceptRisk: true });
    } catch (error) {
      // A part may have been loaded, which the library neither knows of nor clears.
      await this.sequence.dispose();
      this.sequence = this.newSequence();
      throw error;
    }
    await this.sequence.takeCheckpoint();
  }

  private newSequence(): LlamaContextSequence {
    const maxMemory = MAX_CHECKPOINT_BYTES / this.context.totalSequences;
    // `tokenLimit` stops every generation short of the point where the library would shift the context.
    return this.context.getSequence({ checkpoints: { maxMemory } });
  }

  /**
   * node-llama-cpp rewinds to any position that a sliding-window cache still holds, even if the window before that
   * position is gone. Going back to the oldest one held makes it restore a checkpoint instead.
   */
  private rewindTarget(tokens: Token[]): number {
    const { sequence } = this;
    const common = sequence.compareContextTokens(tokens).firstDifferentIndex;
    const window = sequence.model.fileInsights.swaSize;
    if (!window || common === sequence.nextTokenIndex) return common;
    const oldest = sequence.stateCellsStartIndex;
    return oldest > Math.max(0, common - window + 1) ? Math.min(common, oldest) : common;
  }
}
