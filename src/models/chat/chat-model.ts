import type { StepEvent } from "../../core/events.js";
import { forAttempt, type Sampling, stepSeed } from "../../core/sampling.js";
import type { Transcript } from "../../core/transcript.js";
import type { ServerClient } from "../../engines/server/client.js";
import { formGrammar } from "../../grammar/form.js";
import type { Margins } from "../../thinking/plan.js";
import { isDuration, MAX_BUDGET, secondsOf } from "../../thinking/setting.js";
import { ActionEvents } from "../action-events.js";
import { DecodeSpeed } from "../decode-speed.js";
import type { Model, ModelInfo, StepRequest, StepResult } from "../model.js";
import { retryLostConnection, retryQuietly } from "../retry.js";
import { requireRoom } from "../room.js";
import { BudgetWarnings, planChat, wasCut } from "./budget.js";
import { ChatOutput } from "./chat-output.js";
import { complete, countTokens, render } from "./endpoints.js";
import { chatPrompt, jsonFormat, withThinking } from "./prompt.js";
import type { TemplateFacts } from "./template.js";

export interface ChatSettings extends Margins {
  /** What is not set here is left to the server, which knows the model better than curb does. */
  readonly sampling?: Partial<Sampling>;
  readonly seed?: number;
}

/** A budget that no thought reaches. */
const MAX_INT32 = 2 ** 31 - 1;

/** The grammar admits no thought, so it would not admit the close that a spent budget forces either. */
function underGrammar(grammar: string): object {
  return { grammar, thinking_budget_tokens: MAX_INT32 };
}

/** llama-server's chat endpoint: the server writes the prompt, holds the budget and parses the calls. */
export class ChatModel implements Model {
  readonly #warnings: BudgetWarnings;
  readonly #speed = new DecodeSpeed();
  #measured: { readonly request: string; readonly tokens: number } | undefined;

  constructor(
    readonly info: ModelInfo,
    private readonly client: ServerClient,
    private readonly template: TemplateFacts,
    private readonly settings: ChatSettings,
    private readonly parent?: ChatModel,
  ) {
    this.#warnings = parent ? parent.#warnings : new BudgetWarnings();
  }

  step(request: StepRequest): AsyncGenerator<StepEvent, StepResult> {
    return retryLostConnection(() => this.#attempt(request), request.signal);
  }

  measure(transcript: Transcript, signal: AbortSignal): Promise<number> {
    return retryQuietly(() => this.#measure(transcript, signal), signal);
  }

  async fork(): Promise<Model> {
    return new ChatModel(this.info, this.client, this.template, this.settings, this);
  }

  async dispose(): Promise<void> {
    if (!this.parent) await this.client.close();
  }

  async #measure(transcript: Transcript, signal: AbortSignal): Promise<number> {
    const prompt = chatPrompt(transcript, transcript.preamble.tools, this.template);
    // By content, since the loop appends to the same list of entries.
    const request = JSON.stringify(prompt);
    if (this.#measured?.request === request) return this.#measured.tokens;
    const tokens = await countTokens(this.client, await render(this.client, prompt, signal), signal);
    this.#measured = { request, tokens };
    return tokens;
  }

  async *#attempt(request: StepRequest): AsyncGenerator<StepEvent, StepResult> {
    const { step, transcript, action, maxTokens = Infinity, signal } = request;
    const seconds = isDuration(request.thinking) ? secondsOf(request.thinking) : undefined;
    const timed = seconds && this.#speed.tokensIn(seconds);
    const thinking = action.form ? "off" : timed ? Math.min(timed, MAX_BUDGET) : request.thinking;
    const { contextSize } = this.info;
    const started = performance.now();
    const promptTokens = await this.#measure(transcript, signal);
    requireRoom(promptTokens, contextSize);
    const conditions = { ...this.settings, thinking, maxTokens, contextSize, promptTokens };
    const plan = planChat(conditions, this.template.thinkingSwitch);
    const { variant: prelude, budget, sent } = plan;
    yield { type: "step_started", step, prelude, budget };

    const prompt = chatPrompt(transcript, action.tools, this.template);
    const body = {
      ...(sent ? { ...withThinking(prompt, sent.enabled), thinking_budget_tokens: sent.tokens } : prompt),
      ...this.#sampler(request),
      tool_choice: action.prose || action.mayEnd ? "auto" : "required",
      parallel_tool_calls: this.template.parallelCalls && action.maxCalls !== 1,
      // The server's grammar for a format has no calls in it. Beside tools, the format is left to the caller's check.
      ...(action.json && action.tools.length === 0 && jsonFormat(action.json)),
      ...(action.form && underGrammar(formGrammar(action.form))),
      // All the context that is left, in which the clamp has kept room for the thought and the action.
      max_tokens: Math.min(contextSize - promptTokens, maxTokens),
    };
    const output = new ChatOutput(action);
    const events = new ActionEvents(step);
    const { markers } = this.template;
    let measured = false;
    this.#speed.beginThought();
    for await (const chunk of complete(this.client, body, signal)) {
      if (chunk.prompt_progress) {
        const { processed, total, cache } = chunk.prompt_progress;
        yield { type: "prefill_progress", step, done: processed, total, cached: cache };
        continue;
      }
      const split = output.push(chunk);
      if (split.thought) yield { type: "thought_delta", step, text: split.thought, tokens: output.thoughtTokens };
      if (split.thought.trim()) yield* this.#warnings.duringThought(plan, output.thoughtTokens);
      if (split.action) {
        yield { type: "action_delta", step, text: split.action, tokens: output.actionTokens };
        yield* events.grew(split.action, () => markers.settled(output.peek()));
      }
      if (split.thought) this.#speed.note(output.thoughtTokens);
      measured = seconds !== undefined && !timed && this.#speed.tokensIn(seconds) !== undefined;
      if (measured || output.fault?.kind === "repetition") break;
    }
    // The server takes its budget in tokens and beforehand, so a first timed thought starts again once its speed is known.
    if (measured) return yield* this.#attempt(request);
    yield* this.#warnings.afterStep(plan);

    const { fault, ...outcome } = output.finish();
    const usage = {
      prelude,
      budget,
      reasoningChars: [...output.reasoning].length,
      reasoningTokens: output.thoughtTokens,
      cut: wasCut(plan, output.thoughtTokens),
      promptTokens: output.promptTokens ?? promptTokens,
      cachedTokens: output.cachedTokens,
      completionTokens: output.completionTokens,
      durationMs: Math.round(performance.now() - started),
    };
    const words = markers.restore({ reasoning: output.reasoning, ...outcome });
    const told = yield* events.ended(fault ? { prose: markers.restore(output.peek().prose), calls: [] } : words);
    return { entry: { role: "assistant", prelude, ...words }, ...told, beganCall: output.beganCall, usage, fault };
  }

  #sampler(request: Pick<StepRequest, "transcript" | "sampling" | "seed" | "attempt">): object {
    const { temperature, topP, topK, minP, presencePenalty } = forAttempt(
      { ...this.settings.sampling, ...request.sampling },
      request.attempt,
    );
    const seed = stepSeed(request.seed ?? this.settings.seed, request.transcript.entries.length, request.attempt);
    return { temperature, top_p: topP, top_k: topK, min_p: minP, presence_penalty: presencePenalty, seed };
  }
}
