import type { LlamaContext, LlamaContextSequence, Token } from "node-llama-cpp";
import type { EngineInfo, GenerateRequest, GenerationEvent, TokenEngine } from "../engine.js";
import { tokenLimit } from "../request.js";
import { Prefiller } from "./prefill.js";
import { samplerOptions } from "./sampler.js";
import { bytesOf, endsMidCharacter } from "./spelling.js";
import type { StateCache } from "./state-cache.js";
import { type Lease, WorkQueue } from "./work-queue.js";

const MAX_CHECKPOINT_BYTES = 1024 ** 3;

/** One conversation's worth of context in this process. Generations take turns in it. */
export class LocalEngine implements TokenEngine {
  private readonly sequence: LlamaContextSequence;
  private readonly prefiller: Prefiller;
  private readonly queue = new WorkQueue();

  constructor(
    readonly info: EngineInfo,
    context: LlamaContext,
    cache: StateCache | undefined,
  ) {
    // `tokenLimit` stops every generation short of the point where the library would shift the context.
    this.sequence = context.getSequence({ checkpoints: { maxMemory: MAX_CHECKPOINT_BYTES } });
    this.prefiller = new Prefiller(this.sequence, cache);
  }

  async tokenize(text: string, special: boolean): Promise<number[]> {
    return this.sequence.model.tokenize(text, special);
  }

  async *generate(request: GenerateRequest): AsyncGenerator<GenerationEvent> {
    const limit = tokenLimit(request, this.info.contextSize);
    if (limit < 1) return yield { type: "end", reason: "limit" };
    const lease = await this.queue.acquire(request.signal);
    let reason: "stop" | "limit";
    try {
      reason = yield* this.sample(request, limit, lease);
    } finally {
      lease.release();
    }
    yield { type: "end", reason };
  }

  async dispose(): Promise<void> {
    const { context, model } = this.sequence;
    await context.dispose();
    await model.dispose();
  }

  private async *sample(
    request: GenerateRequest,
    limit: number,
    lease: Lease,
  ): AsyncGenerator<GenerationEvent, "stop" | "limit"> {
    const { sequence } = this;
    const history = [...request.prompt] as Token[];
    const total = history.length;
    const options = await samplerOptions(sequence.model, request, history);
    const cached = yield* this.prefiller.prefill(history, request.sharedPrefix ?? 0, lease);
    const sampled = sequence.evaluate(history.slice(sequence.nextTokenIndex), options);
    try {
      let tokens: Token[] = [];
      let bytes = Buffer.alloc(0);
      for (let count = 0; count < limit; count++) {
        const next = await lease.run(() => sampled.next());
        if (count === 0) yield { type: "prefill", done: total, total, cached };
        if (next.done) return "stop";
        history.push(next.value);
        tokens.push(next.value);
        bytes = Buffer.concat([bytes, bytesOf(sequence.model, next.value)]);
        if (endsMidCharacter(bytes)) continue;
        yield { type: "text", text: bytes.toString(), tokens };
        tokens = [];
        bytes = Buffer.alloc(0);
      }
      return "limit";
    } finally {
      // Not awaited: after an abort it would wait for the batch in flight.
      void sampled.return();
    }
  }
}
