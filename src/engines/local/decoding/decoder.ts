import type { LlamaContextSequence, Token } from "node-llama-cpp";
import type { GenerateRequest } from "../../engine.js";
import { BatchSampler, endsGeneration, GrammarCursor } from "../internals.js";
import { draftTokens } from "./draft.js";
import { type Forced, forcedText, NOTHING_FORCED } from "./forced-text.js";
import { Lookup } from "./lookup.js";
import { samplerOptions } from "./sampler.js";
import { bytesOf, endsMidCharacter } from "./spelling.js";

/**
 * One generation's tokens. A known token costs a fraction of a sampled one, so each batch holds the last sample,
 * the text that the grammar forces after it, and a draft that is kept as far as the samples agree with it.
 */
export class Decoder {
  readonly #text = new TextDecoder();
  #forced: Forced = NOTHING_FORCED;

  private constructor(
    private readonly request: GenerateRequest,
    private readonly history: Token[],
    private readonly cursor: GrammarCursor,
    private readonly sampler: BatchSampler,
    private readonly sequence: LlamaContextSequence,
    private readonly lookup: Lookup | undefined,
  ) {}

  /** `sequence` holds a start of the prompt, and not all of it. */
  static async create(sequence: LlamaContextSequence, request: GenerateRequest): Promise<Decoder> {
    const { model } = sequence;
    const history = [...request.prompt] as Token[];
    const options = await samplerOptions(model, request, history);
    // A model that needs checkpoints can't take a wrong draft back cheaply.
    const lookup = request.draftFrom && !sequence.needsCheckpoints ? new Lookup(request.draftFrom) : undefined;
    const cursor = new GrammarCursor(model, options.grammarEvaluationState);
    return new Decoder(request, history, cursor, new BatchSampler(sequence, options), sequence, lookup);
  }

  /** From 1 to `room` new tokens. An end token comes last, if at all. */
  async next(room: number): Promise<Token[]> {
    const { sequence, history } = this;
    const { model } = sequence;
    const start = history.length;
    const known = history.slice(sequence.nextTokenIndex);
    const draft = this.lookup
      ? draftTokens(model, this.lookup, this.#forced.rest, known.length).slice(0, room - 1)
      : [];
    await this.sampler.evaluate([...known, ...draft], known.length - 1, (token) => {
      const drafted = draft[history.length - start];
      this.#add(token);
      return token === drafted;
    });
    const refuted = { start: history.length - 1, end: sequence.nextTokenIndex };
    if (refuted.end > refuted.start) await sequence.eraseContextTokenRanges([refuted]);
    this.#force(room - (history.length - start));
    return history.slice(start);
  }

  dispose(): void {
    this.sampler.dispose();
  }

  #force(room: number): void {
    const { model } = this.sequence;
    const { sampleAll, bannedTokens = [] } = this.request;
    const latest = this.history.slice(-4);
    const midCharacter = endsMidCharacter(Buffer.concat(latest.map((token) => bytesOf(model, token))));
    const skip = sampleAll || midCharacter || endsGeneration(model, latest.at(-1) as Token);
    const forced = skip ? NOTHING_FORCED : forcedText(model, this.cursor);
    this.#forced = forced;
    for (const [index, token] of forced.tokens.entries()) {
      if (index >= room || bannedTokens.includes(token)) {
        this.#forced = NOTHING_FORCED;
        return;
      }
      this.cursor.advance(token);
      this.#add(token);
    }
  }

  #add(token: Token): void {
    this.history.push(token);
    this.lookup?.push(this.#text.decode(bytesOf(this.sequence.model, token), { stream: true }));
  }
}
