import type { LlamaContextSequence, Token } from "node-llama-cpp";
import type { GenerationEvent } from "../engine.js";
import type { StateCache } from "./state-cache.js";
import type { Lease } from "./work-queue.js";

/** Smaller batches cost a CPU a tenth or more of its throughput. */
const MIN_CHUNK = 32;
const CHUNK_TARGET_MS = 1000;

/** Brings a sequence up to a prompt, from what it already holds and what the disk has. */
export class Prefiller {
  private chunkSize = MIN_CHUNK;

  constructor(
    private readonly sequence: LlamaContextSequence,
    private readonly cache: StateCache | undefined,
  ) {}

  /** Leaves at least the last token unevaluated, since sampling needs its logits. Returns how many were reused. */
  async *prefill(
    prompt: readonly Token[],
    sharedPrefix: number,
    lease: Lease,
  ): AsyncGenerator<GenerationEvent, number> {
    const { sequence } = this;
    const head = prompt.slice(0, -1);
    const shared = head.slice(0, sharedPrefix);
    await lease.run(() => this.reuse(head, shared));
    const cached = sequence.nextTokenIndex;
    const progress = (): GenerationEvent => ({
      type: "prefill",
      done: sequence.nextTokenIndex,
      total: prompt.length,
      cached,
    });
    yield progress();

    while (sequence.nextTokenIndex < shared.length) {
      await lease.run(() => this.evaluateChunk(shared));
      yield progress();
    }
    if (cached < shared.length) await lease.run(() => this.keep(shared));

    // The last chunk shares a batch with the first sample, unless a checkpoint has to come between them.
    const leftOver = sequence.needsCheckpoints ? 0 : MIN_CHUNK;
    while (head.length - sequence.nextTokenIndex > leftOver) {
      await lease.run(() => this.evaluateChunk(head));
      yield progress();
    }
    await lease.run(() => sequence.takeCheckpoint());
    return cached;
  }

  private async reuse(head: Token[], shared: Token[]): Promise<void> {
    const { sequence } = this;
    await sequence.adaptStateToTokens(head.slice(0, this.rewindTarget(head)), false);
    if (sequence.nextTokenIndex >= shared.length) return;
    await this.cache?.restore(shared, async (path) => {
      // Loading alone would keep the checkpoints of the old content.
      await sequence.clearHistory();
      await sequence.loadStateFromFile(path, { acceptRisk: true });
      await sequence.takeCheckpoint();
    });
  }

  /**
   * node-llama-cpp rewinds to any position that a sliding-window cache still holds, even if the window before that
   * position is gone. Going back to the oldest one held makes it restore a checkpoint instead.
   */
  private rewindTarget(head: Token[]): number {
    const { sequence } = this;
    const common = sequence.compareContextTokens(head).firstDifferentIndex;
    const window = sequence.model.fileInsights.swaSize;
    if (!window || common === sequence.nextTokenIndex) return common;
    const oldest = sequence.stateCellsStartIndex;
    return oldest > Math.max(0, common - window + 1) ? Math.min(common, oldest) : common;
  }

  private async keep(shared: Token[]): Promise<void> {
    await this.sequence.takeCheckpoint();
    await this.cache?.save(shared, (path) => this.sequence.saveStateToFile(path));
  }

  private async evaluateChunk(tokens: Token[]): Promise<void> {
    const { sequence } = this;
    const chunk = tokens.slice(sequence.nextTokenIndex, sequence.nextTokenIndex + this.chunkSize);
    const started = performance.now();
    await sequence.evaluateWithoutGeneratingNewTokens(chunk);
    if (chunk.length < this.chunkSize) return;
    const fitting = (chunk.length * CHUNK_TARGET_MS) / (performance.now() - started);
    this.chunkSize = Math.min(sequence.context.batchSize, MIN_CHUNK * Math.max(1, Math.floor(fitting / MIN_CHUNK)));
  }
}
