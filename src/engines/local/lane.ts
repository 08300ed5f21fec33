import type { LlamaContext, Token } from "node-llama-cpp";
import type { GenerateRequest, GenerationEvent } from "../engine.js";
import { tokenLimit } from "../request.js";
import { Prefiller, type Sources } from "./prefill.js";
import { samplerOptions } from "./sampler.js";
import { SequenceState } from "./sequence-state.js";
import { bytesOf, endsMidCharacter } from "./spelling.js";
import { type Lease, WorkQueue } from "./work-queue.js";

/** Wraps each piece of a generation's native work. */
export type Around = <Result>(work: () => Promise<Result>) => Promise<Result>;

/** One conversation's worth of a context. Generations take turns in it. */
export class Lane {
  readonly state: SequenceState;
  readonly queue = new WorkQueue();
  private readonly prefiller: Prefiller;

  constructor(
    context: LlamaContext,
    readonly contextSize: number,
    sources: Sources,
  ) {
    this.state = new SequenceState(context);
    this.prefiller = new Prefiller(this.state, sources);
  }

  async *generate(request: GenerateRequest, around: Around): AsyncGenerator<GenerationEvent> {
    const limit = tokenLimit(request, this.contextSize);
    if (limit < 1) return yield { type: "end", reason: "limit" };
    const { run, release } = await this.queue.acquire(request.signal);
    let reason: "stop" | "limit";
    try {
      reason = yield* this.sample(request, limit, { run: (work) => run(() => around(work)), release });
    } finally {
      release();
    }
    yield { type: "end", reason };
  }

  private async *sample(
    request: GenerateRequest,
    limit: number,
    lease: Lease,
  ): AsyncGenerator<GenerationEvent, "stop" | "limit"> {
    const history = [...request.prompt] as Token[];
    const total = history.length;
    const options = await samplerOptions(this.state.sequence.model, request, history);
    const cached = yield* this.prefiller.prefill(request, lease);
    const { sequence } = this.state;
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
