import type { CurbEvent } from "../../core/events.js";
import { spacedJson } from "../../core/json.js";
import type { Sampling } from "../../core/sampling.js";
import type { Entry } from "../../core/transcript.js";
import type { Model, ModelInfo, StepRequest } from "../../models/model.js";
import { type Thinking, thinkingForStep } from "../../thinking/setting.js";
import type { Backend, Job } from "../backend.js";
import { requireFit } from "../context-check.js";
import { Conversations, historyKeys, keyAfter } from "../conversations.js";
import { toHistory } from "../history.js";
import type { ChatRequest } from "../request.js";
import { requestedThinking } from "../requested-thinking.js";
import { answer } from "./answer.js";
import { requestedAction } from "./requested-action.js";
import { SchemaCache } from "./schemas.js";

/** The memory is weighed in tokens. Each answer counts with its whole prompt, and as no less than the floor. */
const REMEMBERED_TOKENS = 2_000_000;
const LEAST_TOKENS = 8000;
const ANSWER_TOKENS = 48;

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
    private readonly thinking: Thinking | undefined,
    private readonly show: (event: CurbEvent) => void,
  ) {
    this.info = model.info;
  }

  async prepare(request: ChatRequest, signal: AbortSignal): Promise<Job> {
    const thinking = requestedThinking(request) ?? this.thinking;
    const history = toHistory(request.messages);
    const schemas = this.#schemas.for(request);
    const action = requestedAction(request, schemas);
    const keys = historyKeys(request, history);
    const { state: known = [], covered = 0 } = this.#conversations.recall(keys) ?? {};
    const entries = [...known, ...history.entries.slice(covered)];
    // At the end, where a change of format leaves the cache alone.
    const format = action.json && formatNotice(spacedJson(action.json), action.tools.length > 0);
    const transcript = {
      preamble: { system: history.system, tools: schemas.tools, date: this.#date },
      entries: format ? [...entries, format] : entries,
    };
    await requireFit(this.model, transcript, ANSWER_TOKENS, signal);

    const step: StepRequest = {
      step: 1,
      transcript,
      action,
      thinking: thinkingForStep(thinking, entries),
      final: false,
      sampling: requestedSampling(request),
      seed: request.seed,
      maxTokens: request.max_completion_tokens ?? request.max_tokens,
      signal,
    };
    return async (emit) => {
      const ending = await answer(this.model, { step, schemas, stops: request.stop ?? [] }, { emit, show: this.show });
      const { promptTokens = 0, completionTokens = 0 } = ending.steps.at(-1) ?? {};
      const key = keyAfter(keys.at(-1) as string, ending.content, ending.calls);
      const weight = Math.max(LEAST_TOKENS, promptTokens + completionTokens);
      this.#conversations.remember(key, ending.entries, weight);
      return ending;
    };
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
