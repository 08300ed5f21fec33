import type { LlamaContextSequence } from "node-llama-cpp";
import { CheckpointList, type SequenceCheckpoint } from "../internals.js";

const MAX_CHECKPOINTS = 64;

/** The places that a hybrid or sliding-window model can go back to. For any other model it does nothing. */
export class Checkpoints {
  private readonly list: CheckpointList;
  private latestPrompt = 0;

  constructor(
    private readonly sequence: LlamaContextSequence,
    private readonly maxBytes: number,
  ) {
    this.list = new CheckpointList(sequence);
  }

  /** The one that a retry or a follow-up needs. It stays at least until the next prompt's. */
  takeForPrompt(): Promise<void> {
    this.latestPrompt = this.sequence.nextTokenIndex;
    return this.takeIfPast(0);
  }

  /** Takes one if the latest lies more than this many tokens back. */
  async takeIfPast(tokens: number): Promise<void> {
    const { list, sequence } = this;
    if (!sequence.needsCheckpoints || sequence.nextTokenIndex - (list.all.at(-1)?.length ?? 0) <= tokens) return;
    await list.take(sequence.nextTokenIndex);
    for (const checkpoint of surplus(list.all, this.maxBytes, this.latestPrompt)) list.drop(checkpoint);
  }
}

/**
 * The checkpoints to drop so that the rest fit. Each time it is the one nearest to the one before it, whose loss costs
 * least. Dropping the oldest would lose the start of a long task, which a new attempt returns to.
 */
export function surplus(
  all: readonly SequenceCheckpoint[],
  maxBytes: number,
  sparedLength: number,
): SequenceCheckpoint[] {
  let kept = all;
  const bytes = (): number => kept.reduce((sum, checkpoint) => sum + checkpoint.bytes, 0);
  while (kept.length > MAX_CHECKPOINTS || (kept.length > 1 && bytes() > maxBytes)) {
    const gaps = kept.map(({ length }, index) =>
      length === sparedLength ? Number.POSITIVE_INFINITY : length - (kept[index - 1]?.length ?? 0),
    );
    kept = kept.toSpliced(gaps.indexOf(Math.min(...gaps)), 1);
  }
  return all.filter((checkpoint) => !kept.includes(checkpoint));
}
