import type { EngineInfo, GenerateRequest, GenerationEvent, TokenEngine } from "../engine.js";
import { forkOf } from "../fork.js";
import { Pool } from "../pool.js";
import { tokenLimit } from "../request.js";
import type { ServerClient } from "./client.js";
import { completionBody } from "./completion.js";
import { SharedPoolFullError } from "./failures.js";
import { streamGeneration } from "./generation.js";
import { type Seat, Slots } from "./slots.js";
import { Vocabulary } from "./vocabulary.js";

/** llama-server's /completion. One generation is one request. */
export class ServerEngine implements TokenEngine {
  private readonly vocabulary: Vocabulary;
  private readonly slots: Slots;
  private readonly lanes: Pool<null>;
  /** Set once forks have overfilled a shared pool. From then on, until all have ended, one generates at a time. */
  private turns: Pool<null> | undefined;

  constructor(
    readonly info: EngineInfo,
    private readonly client: ServerClient,
    slotCount: number,
  ) {
    this.vocabulary = new Vocabulary(client);
    this.slots = new Slots(client, slotCount);
    this.lanes = new Pool(Array(Math.max(1, slotCount - 1)).fill(null));
  }

  tokenize(text: string, special: boolean, signal?: AbortSignal): Promise<number[]> {
    return this.vocabulary.tokenize(text, special, signal);
  }

  generate(request: GenerateRequest): AsyncGenerator<GenerationEvent> {
    return this.generateAt(this.slots.parent, request);
  }

  async fork(signal: AbortSignal): Promise<TokenEngine> {
    const lane = await this.lanes.take(signal);
    const seat: Seat = {};
    this.slots.forks.add(seat);
    return forkOf({
      info: this.info,
      tokenize: (text, special, signal) => this.tokenize(text, special, signal),
      generate: (request) => this.generateInFork(seat, request),
      dispose: async () => {
        this.slots.forks.delete(seat);
        if (this.slots.forks.size === 0) this.turns = undefined;
        this.lanes.giveBack(lane);
      },
    });
  }

  dispose(): Promise<void> {
    return this.client.close();
  }

  private async *generateInFork(seat: Seat, request: GenerateRequest): AsyncGenerator<GenerationEvent> {
    const { turns } = this;
    await turns?.take(request.signal);
    try {
      yield* this.generateAt(seat, request);
    } catch (error) {
      if (error instanceof SharedPoolFullError) this.turns ??= new Pool([null]);
      throw error;
    } finally {
      turns?.giveBack(null);
    }
  }

  private async *generateAt(seat: Seat, request: GenerateRequest): AsyncGenerator<GenerationEvent> {
    const limit = tokenLimit(request, this.info.contextSize);
    if (limit < 1) return yield { type: "end", reason: "limit" };
    const body = completionBody(request, limit, await this.slots.claim(seat, request));
    const onSlot = (slot: number): void => {
      seat.slot = slot;
    };
    for await (const event of streamGeneration(this.client, request, body, onSlot)) {
      // One read from the network can hold many events.
      request.signal?.throwIfAborted();
      yield event;
    }
  }
}
