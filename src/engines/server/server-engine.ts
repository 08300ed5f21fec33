import type { EngineInfo, GenerateRequest, GenerationEvent, TokenEngine } from "../engine.js";
import { tokenLimit } from "../request.js";
import type { ServerClient } from "./client.js";
import { Chunk, completionBody } from "./completion.js";
import { Vocabulary } from "./vocabulary.js";

/** An end token has no content, or its spelling on a server started with --special. */
const MAYBE_END_TOKEN = /^(<.+>)?$/;
const NON_ASCII = /\P{ASCII}/u;

/** llama-server's /completion. One generation is one request. */
export class ServerEngine implements TokenEngine {
  private readonly vocabulary: Vocabulary;

  constructor(
    readonly info: EngineInfo,
    private readonly client: ServerClient,
  ) {
    this.vocabulary = new Vocabulary(client);
  }

  tokenize(text: string, special: boolean): Promise<number[]> {
    return this.vocabulary.tokenize(text, special);
  }

  async *generate(request: GenerateRequest): AsyncGenerator<GenerationEvent> {
    const limit = tokenLimit(request, this.info.contextSize);
    if (limit < 1) return yield { type: "end", reason: "limit" };
    for await (const event of this.events(request, limit)) {
      // One read from the network can hold many events.
      request.signal?.throwIfAborted();
      yield event;
    }
  }

  dispose(): Promise<void> {
    return this.client.close();
  }

  private async *events(request: GenerateRequest, limit: number): AsyncGenerator<GenerationEvent> {
    const { signal } = request;
    const { failures } = this.client;
    const body = completionBody(request, limit);
    let hasReportedPrefill = false;
    let predicted = 0;
    // Only the next chunk tells whether a token ended the generation.
    let held: Chunk | undefined;

    for await (const chunk of this.client.stream({ path: "/completion", body, answer: Chunk, signal })) {
      if (chunk.error) throw failures.reported(chunk.error.message);
      if (chunk.prompt_progress) {
        const { processed, total, cache } = chunk.prompt_progress;
        hasReportedPrefill = true;
        yield { type: "prefill", done: processed, total, cached: cache };
        continue;
      }
      if (!hasReportedPrefill) {
        hasReportedPrefill = true;
        yield { type: "prefill", done: request.prompt.length, total: request.prompt.length, cached: 0 };
      }
      if (held && chunk.stop_type !== "eos") {
        const text = held.content || (await this.vocabulary.spell(held.tokens, signal));
        yield { type: "text", text, tokens: held.tokens };
      }
      if (chunk.stop_type) return yield { type: "end", reason: chunk.stop_type === "limit" ? "limit" : "stop" };

      held = MAYBE_END_TOKEN.test(chunk.content) ? chunk : undefined;
      // A token that ends inside a character gets no chunk: its text comes with the next, and its id never.
      const lacksIds = chunk.tokens_predicted !== predicted + chunk.tokens.length && NON_ASCII.test(chunk.content);
      predicted = chunk.tokens_predicted;
      if (held) continue;
      const tokens = lacksIds ? await this.vocabulary.respell(chunk.content, signal) : chunk.tokens;
      yield { type: "text", text: chunk.content, tokens };
    }
    throw failures.connection("the answer broke off");
  }
}
