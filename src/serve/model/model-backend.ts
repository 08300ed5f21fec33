import type { CurbEvent } from "../../core/events.js";
import { spacedJson } from "../../core/json.js";
import type { Sampling } from "../../core/sampling.js";
import type { Entry, Transcript } from "../../core/transcript.js";
import { type Model, type ModelInfo, type StepRequest, stepBudget } from "../../models/model.js";
import { type Margins, promptLimit } from "../../thinking/plan.js";
import type { Thinking } from "../../thinking/setting.js";
import type { Backend, Job } from "../backend.js";
import { type MeasuredPrompt, measurePrompt, requireFit } from "../context-check.js";
import { Conversations, historyKeys, keyAfter } from "../conversations.js";
import { toHistory } from "../history.js";
import type { ChatRequest } from "../request.js";
import { requestedThinking } from "../requested-thinking.js";
import { thoughtRelay } from "../thought-relay.js";
import { answer } from "./answer.js";
import { requestedAction } from "./requested-action.js";
import { SchemaCache } from "./schemas.js";

/** The memory is weighed in tokens. Each answer counts with its whole prompt, and as no less than the floor. */
const REMEMBERED_TOKENS = 2_000_000;
const LEAST_TOKENS = 8000;
const ANSWER_TOKENS = 48;
/** Leaving out fewer tokens of thought is not worth reading the history again. */
const MIN_FREED_TOKENS = 256;

export interface ModelSettings extends Margins {
  readonly thinking?: Thinking;
}

/** Serves the model: one step for each request, with the client's own tools. Nothing runs on this machine. */
export class ModelBackend implements Backend {
  readonly info: ModelInfo;
  readonly #schemas = new SchemaCache();
  /** With thoughts and sampled ids, so that the next prompt starts with the tokens that the engine holds. */
  readonly #conversations = new Conversations<readonly Entry[]>(REMEMBERED_TOKENS);
  // Frozen, or midnight would change the head of every prompt. Swedish dates are YYYY-MM-DD.
  readonly #date = new Date().toLocaleDateString("sv");

  constructor(
    private readonly model: Model,
    private readonly settings: ModelSettings,
    private readonly show: (event: CurbEvent) => void,
  ) {
    this.info = model.info;
  }

  async prepare(request: ChatRequest, signal: AbortSignal): Promise<Job> {
    const history = toHistory(request.messages);
    const thinking = stepBudget(this.info, requestedThinking(request) ?? this.settings.thinking, history.entries);
    const schemas = this.#schemas.for(request);
    const action = requestedAction(request, schemas);
    const keys = historyKeys(request, history);
    const { state: known = [], covered = 0 } = this.#conversations.recall(keys) ?? {};
    // At the end, where a change of format leaves the cache alone.
    const format = action.json && formatNotice(spacedJson(action.json), action.tools.length > 0);
    const transcriptOf = (entries: readonly Entry[]): Transcript => ({
      preamble: { system: history.system, tools: schemas.tools, date: this.#date },
      entries: format ? [...entries, format] : entries,
    });
    const prompt = await this.#withRoom(
      transcriptOf([...known, ...history.entries.slice(covered)]),
      transcriptOf(history.entries),
      promptLimit({ ...this.settings, thinking }, this.info.contextSize),
      signal,
    );
    requireFit(prompt, ANSWER_TOKENS, this.info.contextSize);

    const step: StepRequest = {
      step: 1,
      transcript: prompt.transcript,
      action,
      thinking,
      sampling: requestedSampling(request),
      seed: request.seed,
      maxTokens: request.max_completion_tokens ?? request.max_tokens,
      signal,
    };
    return async (emit) => {
      const relayThought = thoughtRelay(emit);
      const show = (event: CurbEvent): void => {
        this.show(event);
        relayThought(event);
      };
      const ending = await answer(this.model, { step, schemas, stops: request.stop ?? [] }, { emit, show });
      const last = ending.steps.at(-1);
      const key = keyAfter(keys.at(-1) as string, ending.content, ending.calls);
      const weight = Math.max(LEAST_TOKENS, last ? last.promptTokens + last.completionTokens : 0);
      this.#conversations.remember(key, ending.entries, weight);
      return ending;
    };
  }

  /** Thoughts that the server put back give way once they crowd the answer: the client has no way to remove them. */
  async #withRoom(
    remembered: Transcript,
    sent: Transcript,
    limit: number,
    signal: AbortSignal,
  ): Promise<MeasuredPrompt> {
    const withThoughts = await measurePrompt(this.model, remembered, signal);
    if (withThoughts.tokens <= limit) return withThoughts;
    const asSent = await measurePrompt(this.model, sent, signal);
    return withThoughts.tokens - asSent.tokens >= MIN_FREED_TOKENS ? asSent : withThoughts;
  }
}

function formatNotice(schema: string, mayCall: boolean): Entry {
  const lead = mayCall ? "Once you need no more calls, answer" : "Answer";
  return { role: "notice", text: `${lead} with JSON alone, in this schema: ${schema}` };
}

function requestedSampling({ temperature, top_p, top_k, min_p, presence_penalty }: ChatRequest): Partial<Sampling> {
  const all = { temperature, topP: top_p, topK: top_k, minP: min_p, presencePenalty: presence_penalty };
  return Object.fromEntries(Object.entries(all).filter(([, value]) => value !== undefined));
}
