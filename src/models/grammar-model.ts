import type { StepEvent } from "../core/events.js";
import { type Sampling, stepSeed } from "../core/sampling.js";
import { control, type Sampled, untrusted } from "../core/segments.js";
import type { PreludeVariant, Transcript } from "../core/transcript.js";
import type { GenerateRequest, TokenEngine } from "../engines/engine.js";
import { type Prelude, preludeFor } from "../grammar/prelude.js";
import { summaryGrammar } from "../grammar/summary.js";
import type { Profile } from "../profiles/profile.js";
import { profileId } from "../profiles/select.js";
import { stepGrammar } from "../profiles/step-grammar.js";
import { type Margins, planThinking, type ThinkingPlan } from "../thinking/plan.js";
import { DEFAULT_BUDGET, isDuration, secondsOf } from "../thinking/setting.js";
import { DecodeSpeed } from "./decode-speed.js";
import { draftSources } from "./draft-sources.js";
import type { Fault, Model, ModelInfo, StepRequest, StepResult } from "./model.js";
import { PromptEncoder } from "./prompt-encoder.js";
import { RepetitionWatch } from "./repetition.js";
import { retryLostConnection, retryQuietly } from "./retry.js";
import { requireRoom } from "./room.js";
import { StepOutput } from "./step-output.js";
import type { WishInbox } from "./thought-control.js";
import { ThoughtLimit } from "./thought-limit.js";

export interface GrammarModelOptions extends Margins {
  /** The line that follows a cut thought, or false for a bare cut. */
  readonly handOff: string | false;
  readonly sampling?: Partial<Sampling>;
  readonly seed?: number;
}

interface Prompt {
  readonly tokens: readonly number[];
  readonly sharedPrefix: number;
}

/** One attempt at a step. */
interface Attempt {
  readonly request: StepRequest;
  readonly plan: ThinkingPlan;
  readonly prompt: Prompt;
  readonly output: StepOutput;
  readonly limit: ThoughtLimit;
  readonly wishes: WishInbox | undefined;
  /** The budget as last announced. */
  budget: number | null;
  cachedTokens?: number;
}

type Ending = "stop" | "backstop" | "extended" | "truncated" | "repetition";

/** A profile on a token engine: curb writes the prompt and a grammar holds every step. */
export class GrammarModel implements Model {
  readonly info: ModelInfo;
  readonly #speed = new DecodeSpeed();

  private constructor(
    private readonly engine: TokenEngine,
    private readonly profile: Profile,
    private readonly encoder: PromptEncoder,
    private readonly options: GrammarModelOptions,
    vocabulary: string,
  ) {
    const { kind, model, backend, contextSize } = engine.info;
    const { name, dialect, calls } = profile;
    this.info = {
      engine: kind,
      name: model,
      backend,
      contextSize,
      profile: name,
      dialect,
      rawStrings: calls.rawStrings,
      vocabulary,
    };
  }

  static async create(engine: TokenEngine, profile: Profile, options: GrammarModelOptions): Promise<GrammarModel> {
    const encoder = await PromptEncoder.create(engine, profile.markers, engine.info.bosText);
    return new GrammarModel(engine, profile, encoder, options, `${profileId(profile)}:${await encoder.fingerprint()}`);
  }

  step(request: StepRequest): AsyncGenerator<StepEvent, StepResult> {
    return retryLostConnection(() => this.#attempt(request), request.signal);
  }

  async measure(transcript: Transcript, signal: AbortSignal): Promise<number> {
    return (await retryQuietly(() => this.#encode(transcript, "bounded", signal), signal)).tokens.length;
  }

  summarize(transcript: Transcript, maxTokens: number, signal: AbortSignal): Promise<string> {
    return retryQuietly(() => this.#summarize(transcript, maxTokens, signal), signal);
  }

  async fork(signal: AbortSignal): Promise<Model> {
    const engine = await this.engine.fork(signal);
    return new GrammarModel(engine, this.profile, this.encoder, this.options, this.info.vocabulary);
  }

  dispose(): Promise<void> {
    return this.engine.dispose();
  }

  async #summarize(transcript: Transcript, maxTokens: number, signal: AbortSignal): Promise<string> {
    const { tokens, sharedPrefix } = await this.#encode(transcript, "disabled", signal);
    const request = { ...this.#sampler({ transcript }, "disabled"), sharedPrefix, maxTokens, signal };
    let summary = "";
    for await (const event of this.engine.generate({ ...request, prompt: tokens, grammar: summaryGrammar() })) {
      if (event.type === "text") summary += event.text;
    }
    return summary;
  }

  async *#attempt(request: StepRequest): AsyncGenerator<StepEvent, StepResult> {
    const started = performance.now();
    const { plan, prompt } = await this.#prepare(request);
    const { variant } = plan;
    const { step, thinking, control } = request;
    const limit = new ThoughtLimit(plan, isDuration(thinking) ? secondsOf(thinking) : undefined, this.#speed);
    const prelude = preludeFor(variant, limit.bound, this.options.handOff);
    const output = new StepOutput(this.profile, prelude, request.action);
    const wishes = control?.listen(
      (wish) => output.isThinking && (wish === "answer-now" || (!output.reachedBound && limit.canExtend)),
    );
    const attempt: Attempt = { request, plan, prompt, output, limit, wishes, budget: limit.budget };
    this.#speed.beginThought();

    let ending: Ending;
    try {
      yield { type: "step_started", step, prelude: variant, budget: attempt.budget };
      ending = yield* this.#generate(attempt, prelude);
      while (ending === "extended") {
        const longer = preludeFor(variant, limit.bound, this.options.handOff);
        ending = yield* this.#generate(attempt, output.resumeUnder(longer));
      }
    } finally {
      wishes?.close();
    }
    if (ending === "backstop") {
      output.closeThought(await this.#closing());
      ending = yield* this.#generate(attempt, { variant: "disabled" });
    }

    const fault: Fault | undefined = ending === "truncated" || ending === "repetition" ? { kind: ending } : undefined;
    const usage = {
      prelude: variant,
      budget: attempt.budget,
      reasoningChars: [...output.reasoning].length,
      reasoningTokens: output.thoughtTokens,
      cut: output.cut,
      promptTokens: prompt.tokens.length,
      cachedTokens: attempt.cachedTokens ?? 0,
      completionTokens: output.sampledTokens,
      durationMs: Math.round(performance.now() - started),
    };
    const finished = output.finish(fault);
    return { ...finished, entry: { ...finished.entry, vocabulary: this.info.vocabulary }, usage };
  }

  async #prepare({
    transcript,
    thinking,
    final,
    maxTokens,
    signal,
  }: StepRequest): Promise<{ plan: ThinkingPlan; prompt: Prompt }> {
    const { contextSize } = this.info;
    const thinkingPrompt = await this.#encode(transcript, "bounded", signal);
    const plan = planThinking({
      ...this.options,
      thinking: this.profile.thought ? (thinking ?? DEFAULT_BUDGET) : "off",
      final,
      maxTokens,
      contextSize,
      promptTokens: thinkingPrompt.tokens.length,
    });
    const prompt = plan.variant === "disabled" ? await this.#encode(transcript, "disabled", signal) : thinkingPrompt;
    requireRoom(prompt.tokens.length, contextSize);
    return { plan, prompt };
  }

  async #encode({ preamble, entries }: Transcript, next: PreludeVariant, signal: AbortSignal): Promise<Prompt> {
    const head = await this.encoder.encodeStart(this.profile.renderPreamble(preamble), signal);
    const readable = entries.map((entry) =>
      entry.role === "assistant" && entry.vocabulary !== this.info.vocabulary
        ? { ...entry, sampled: undefined }
        : entry,
    );
    const rest = await this.encoder.encode(this.profile.renderEntries(readable, next), signal);
    return { tokens: head.concat(rest), sharedPrefix: head.length };
  }

  /** Continues the step's output under the grammar for `prelude` and the action. */
  async *#generate(attempt: Attempt, prelude: Prelude): AsyncGenerator<StepEvent, Ending> {
    const { request, plan, output } = attempt;
    const { step, signal, maxTokens = Infinity } = request;
    const prompt = attempt.prompt.tokens.concat(output.tokens);
    const repetition = new RepetitionWatch();
    const events = this.engine.generate({
      prompt,
      grammar: stepGrammar(this.profile, prelude, request.action),
      // All the context that is left, so that a large write fits.
      maxTokens: Math.min(this.info.contextSize - prompt.length, maxTokens - output.sampledTokens),
      ...this.#sampler(request, plan.variant),
      sharedPrefix: attempt.prompt.sharedPrefix,
      draftFrom: draftSources(request.transcript.entries, request.action.tools, this.profile.calls),
      signal,
    });
    for await (const event of events) {
      if (event.type === "end") return event.reason === "stop" ? "stop" : "truncated";
      if (event.type === "prefill") {
        attempt.cachedTokens ??= event.cached;
        if (output.tokens.length === 0) yield { ...event, type: "prefill_progress", step };
        continue;
      }
      const { thought, action } = output.push(event);
      if (thought) yield { type: "thought_delta", step, text: thought, tokens: output.thoughtTokens };
      if (action) yield { type: "action_delta", step, text: action, tokens: output.actionTokens };
      if (repetition.push(action, output.isProse)) return "repetition";
      const ending = output.isThinking && (yield* this.#watchThought(attempt, thought));
      if (ending) return ending;
    }
    return "truncated";
  }

  /** Whether the generation has to stop after this piece of its thought, and why. */
  *#watchThought(attempt: Attempt, latest: string): Generator<StepEvent, Ending | undefined> {
    const { request, output, limit } = attempt;
    this.#speed.note(output.thoughtTokens);
    // Stopping now would only write the hand-off a second time.
    if (output.isHandingOff) return undefined;
    const wish = output.canResume ? attempt.wishes?.take() : undefined;
    const extended = wish === "think-longer";
    if (extended) limit.extend();
    const { budget } = limit;
    const firstMeasured = attempt.budget === limit.bound;
    if (budget !== null && budget !== attempt.budget && (extended || firstMeasured)) {
      attempt.budget = budget;
      yield { type: "budget_changed", step: request.step, budget };
    }
    if (extended) return "extended";
    return wish === "answer-now" || limit.isReached(output, latest) ? "backstop" : undefined;
  }

  #sampler(
    { transcript, sampling, seed }: Pick<StepRequest, "transcript" | "sampling" | "seed">,
    variant: PreludeVariant,
  ): Pick<GenerateRequest, "sampling" | "seed" | "bannedTokens"> {
    return {
      sampling: { ...this.profile.sampling(variant), ...this.options.sampling, ...sampling },
      seed: stepSeed(seed ?? this.options.seed, transcript.entries.length),
      bannedTokens: this.encoder.idsOf(this.profile.banned),
    };
  }

  /** What the grammar would have forced at the bound. */
  async #closing(): Promise<Sampled> {
    const { handOff } = this.options;
    const { close = "", gap = "" } = this.profile.thought ?? {};
    const segments = [untrusted(handOff === false ? "" : `\n\n${handOff}\n`), control(close + gap)];
    return { text: segments.map(({ text }) => text).join(""), tokens: await this.encoder.encode(segments) };
  }
}
