import type { ToolResult } from "../core/calls.js";
import { CurbError } from "../core/errors.js";
import type { CurbEvent, TurnEndReason, TurnFinishedEvent } from "../core/events.js";
import { unlessAborted } from "../core/interruption.js";
import { writtenStep } from "../core/transcript.js";
import type { StepResult } from "../models/model.js";
import { retryLostConnection } from "../models/retry.js";
import { judgeStep, type Verdict } from "../models/verdict.js";
import { promptLimit } from "../thinking/plan.js";
import type { CallOptions, Finished } from "../tools/toolbox.js";
import { adoptCompaction, compactIfNeeded } from "./compaction/compact.js";
import { HookChain, type HookedCall, type Reply } from "./hooks.js";
import { LoopGuard } from "./loop-guard.js";
import { budgetNow, modelStep, type StepOptions } from "./model-step.js";
import { hooksAround, isWork, runCalls } from "./run-calls.js";
import { joinQueued } from "./steering.js";
import type { TurnContext } from "./turn-context.js";
import { FINAL_STEP, LOOP_WARNING } from "./wording.js";

type Written = Pick<StepResult, "entry" | "fault" | "callIds"> & Partial<Pick<StepResult, "usage">>;

/** Decides what a turn does with its steps. Its last event is `turn_finished`. */
export type Strategy = (context: TurnContext) => AsyncGenerator<CurbEvent>;

/** What curb itself says before and after a reply. */
export interface Remarks {
  readonly before?: readonly string[];
  readonly after?: readonly string[];
}

/** The strategy of an agent that has no check: the model's reply is the answer. */
export async function* replyPlainly(context: TurnContext): AsyncGenerator<CurbEvent> {
  const turn = new Turn(context);
  async function* work(): AsyncGenerator<CurbEvent> {
    do yield* turn.deliver(yield* turn.untilReply());
    while (turn.goesOn);
  }
  yield yield* turn.run(work());
}

/**
 * The steps of one turn. A strategy asks for them, and a reply reaches the user only when the strategy delivers it.
 * Until then its step stays open, so that it can still be sent back.
 */
export class Turn {
  readonly #hooks: HookChain;
  #guard = new LoopGuard();
  #steps = 0;
  #looping = false;
  #repairing = false;
  #notesExplained = false;
  /** The latest step, while it is a reply that is neither delivered nor sent back. */
  #open: { readonly text: string; readonly notes: readonly string[] } | undefined;
  #reason: TurnEndReason = "reply";

  constructor(readonly context: TurnContext) {
    this.#hooks = new HookChain(context.hooks);
  }

  get nextStep(): number {
    return this.#steps + 1;
  }

  /** Whether the next step can only reply, and why. */
  get forced(): "max_steps" | "loop_guard" | undefined {
    if (this.nextStep >= this.context.settings.maxSteps) return "max_steps";
    return this.#looping ? "loop_guard" : undefined;
  }

  /** Whether the latest reply was one that the model was forced to give. */
  get isOver(): boolean {
    return this.#reason !== "reply";
  }

  /** After a reply: whether a message that was typed meanwhile carries the turn on. */
  get goesOn(): boolean {
    return !this.isOver && this.context.journal.queued.length > 0;
  }

  /** Runs a strategy's work, and returns the event that says how it ended. */
  async *run(work: AsyncGenerator<CurbEvent>): AsyncGenerator<CurbEvent, TurnFinishedEvent> {
    const { journal, signal } = this.context;
    let end: Pick<TurnFinishedEvent, "reason" | "error">;
    try {
      yield* work;
      // While it has progress in the log the turn can be resumed, since its reply may still be under a check.
      journal.clearProgress();
      await journal.written();
      end = { reason: this.#reason };
    } catch (error) {
      if (signal.aborted) end = { reason: "interrupted" };
      else if (error instanceof CurbError) end = { reason: "failed", error: error.message };
      else throw error;
    }
    return { type: "turn_finished", ...end, steps: this.#steps };
  }

  /** Has the model take steps until it gives a reply that the hooks let through. */
  async *untilReply(options?: () => Promise<StepOptions>): AsyncGenerator<CurbEvent, Reply> {
    for (;;) {
      const reply = yield* this.step(await options?.());
      if (reply) return reply;
    }
  }

  /** Has the model take one step. Returns the reply, if it was one. */
  async *step(options: StepOptions = {}): AsyncGenerator<CurbEvent, Reply | undefined> {
    const { context } = this;
    context.signal.throwIfAborted();
    for (const entry of (await context.stepNotices?.(context.journal.entries)) ?? [])
      context.journal.append({ type: "entry", entry });
    yield* joinQueued(context.journal);
    const { forced } = this;
    yield* this.#compactIfNeeded();
    if (forced) this.tell(FINAL_STEP);
    const step = yield* modelStep(context, { ...options, step: ++this.#steps, final: forced !== undefined });
    return yield* this.#follow(step, forced);
  }

  /** Takes a step whose reply the strategy wrote. The model replies instead where a hook refuses it, or it must be typed. */
  async *say(text: string): AsyncGenerator<CurbEvent, Reply> {
    if (this.context.output) return yield* this.untilReply();
    this.#steps++;
    const reply = yield* this.#follow({ entry: writtenStep(text), callIds: [] }, undefined);
    return reply ?? (yield* this.untilReply());
  }

  /** Takes a step whose call the strategy wrote. It is checked, approved, logged and run like the model's own. */
  async *perform({ id, ...call }: HookedCall, options?: CallOptions): AsyncGenerator<CurbEvent, ToolResult> {
    this.context.signal.throwIfAborted();
    this.#steps++;
    const step = { entry: writtenStep("", [call]), callIds: [id] };
    yield* this.#record(step);
    const [result] = yield* this.#run(step, [], options);
    this.context.signal.throwIfAborted();
    return result as ToolResult;
  }

  /** Runs a call that the strategy only tries out. It is checked, hooked and approved as ever, but is no step. */
  async *performUnseen(call: HookedCall, options: CallOptions): AsyncGenerator<CurbEvent, Finished> {
    const { toolbox, signal, sideEvents } = this.context;
    const failure = new AbortController();
    const hooked = { ...options, ...hooksAround(call, this.#hooks, failure) };
    const run = async (): Promise<Finished> => {
      for await (const event of toolbox.run([call], signal, [hooked])) if (event.type === "finished") return event;
      throw new Error("A call has no result.");
    };
    const finished = yield* sideEvents.during(run());
    AbortSignal.any([signal, failure.signal]).throwIfAborted();
    return finished;
  }

  /** Gives the user a reply. Where that is an earlier one, the model's latest words go before it as a note. */
  async *deliver(reply: Reply, { before = [], after = [] }: Remarks = {}): AsyncGenerator<CurbEvent> {
    const { output } = this.context;
    const { text: latest = reply.text, notes = [] } = this.#open ?? {};
    this.#open = undefined;
    if (latest !== reply.text && !output) yield* this.#noted([latest]);
    const remarks = [...before, ...after];
    // Typed output stays JSON, so there the remarks stand apart.
    for (const message of output ? remarks : []) yield { type: "notice", level: "warning", message };
    const content = output
      ? { text: reply.text, output: reply.output }
      : { text: [...before, reply.text, ...after].join("\n\n") };
    yield {
      type: "reply",
      step: this.#steps,
      ...content,
      ...(!output && remarks.length > 0 && { answer: reply.text, remarks }),
    };
    yield this.#finished("replied", notes);
  }

  /** Tells the model why the turn goes on. A reply that is waiting is not given. */
  *sendBack(reason: string): Generator<CurbEvent> {
    const open = this.#open;
    this.#open = undefined;
    if (!open) return this.tell(reason);
    yield this.#complain(reason);
    yield this.#finished("reply refused", open.notes);
  }

  /** A `passive` notice only informs, and leaves a finished turn finished. */
  tell(text: string, passive?: true): void {
    this.context.journal.append({ type: "entry", entry: { role: "notice", text, passive } });
  }

  /** Forgets the repeats and repairs so far. */
  startAfresh(): void {
    this.#guard = new LoopGuard();
    this.#looping = false;
    this.#repairing = false;
  }

  async *#compactIfNeeded(): AsyncGenerator<CurbEvent> {
    const { context } = this;
    const limit = promptLimit({ ...context.settings, thinking: budgetNow(context) }, context.model.info.contextSize);
    const compacted = yield* retryLostConnection(
      () => compactIfNeeded(context, context.journal.entries, limit),
      context.signal,
    );
    if (!compacted) return;
    adoptCompaction(context, compacted);
    this.#guard.forgiveOnce();
  }

  /** Does what a step says. */
  async *#follow(step: Written, forced: Turn["forced"]): AsyncGenerator<CurbEvent, Reply | undefined> {
    const final = forced !== undefined;
    const output = step.entry.calls.length === 0 ? await this.context.output?.read(step.entry.prose) : undefined;
    const verdict = judgeStep(step, {
      problemWithCall: (call) =>
        final ? "Not run: only a reply is allowed now." : this.context.toolbox.validate(call),
      problemWithReply: () => output?.problem,
      hasReplyTool: true,
      mayRepair: !this.#repairing && !final,
    });
    this.#repairing = verdict.kind === "repair";
    yield* this.#record(step);
    if (verdict.kind === "reply")
      return yield* this.#reply({ text: verdict.text, output: output?.value }, verdict.notes, forced);
    if (verdict.kind === "run") yield* this.#run(step, verdict.notes);
    else yield* this.#askForRepair(step, verdict, final);
    return undefined;
  }

  async *#reply(
    reply: Reply,
    notes: readonly string[],
    forced: Turn["forced"],
  ): AsyncGenerator<CurbEvent, Reply | undefined> {
    const { sideEvents, signal } = this.context;
    yield* this.#noted(notes);
    const refusal = yield* sideEvents.during(unlessAborted(this.#hooks.refusalOfReply(reply), signal));
    this.#open = { text: reply.text, notes };
    this.#reason = forced ?? "reply";
    if (refusal === undefined) return reply;
    yield* this.sendBack(refusal);
    if (forced) throw new CurbError(`The model's last reply was refused: ${refusal}`);
    return undefined;
  }

  async *#run(
    { entry, callIds }: Written,
    notes: readonly string[],
    options?: CallOptions,
  ): AsyncGenerator<CurbEvent, ToolResult[]> {
    yield* this.#noted(notes);
    const calls = entry.calls.map((call, index) => ({ ...call, id: callIds[index] as string }));
    const batch = { step: this.#steps, calls, explainNotes: !this.#notesExplained, hooks: this.#hooks, options };
    const outcomes = yield* runCalls(batch, this.context);
    this.#notesExplained ||= !calls.every(isWork);
    const results = outcomes.map(({ result }) => result);
    const remarks = await this.context.toolbox.afterStep(calls, this.context.signal);
    if (remarks.length > 0) yield this.#complain(remarks.join("\n\n"));
    yield this.#finished(summarize(results), notes);
    const repeats = this.#guard.observe(calls.filter(isWork), outcomes);
    if (repeats === "warn") this.tell(LOOP_WARNING);
    this.#looping = repeats === "stop";
    return results;
  }

  async *#askForRepair(
    { callIds }: Written,
    { kind, problem, told }: Extract<Verdict, { told: unknown }>,
    final: boolean,
  ): AsyncGenerator<CurbEvent> {
    const { journal } = this.context;
    const results = told.role === "results" ? told.results : [];
    for (const [call, result] of results.entries()) journal.append({ type: "result", call, result });
    if (told.role === "notice") yield this.#complain(told.text);
    await journal.written();
    for (const [call, result] of results.entries()) {
      if (isWork({ name: result.tool }))
        yield { type: "tool_result", step: this.#steps, id: callIds[call] as string, ...result };
    }
    yield { ...this.#finished(summarize(results), []), repair: true };
    if (kind === "repair") return;
    const cause = final ? "gave no reply on its final step" : "made an invalid call twice in a row";
    throw new InvalidStepsError(`The model ${cause}: try again, or with a larger model or --context. ${problem}`);
  }

  async *#record({ entry, usage }: Written): AsyncGenerator<CurbEvent> {
    this.context.journal.append({ type: "entry", entry });
    await this.context.journal.written();
    if (usage) yield { type: "llm_completion", step: this.#steps, ...usage };
  }

  #complain(text: string): CurbEvent {
    this.tell(text);
    return { type: "notice", level: "warning", message: `Told the model: ${text}` };
  }

  #noted(notes: readonly string[]): CurbEvent[] {
    return notes.map((text) => ({ type: "progress_note", step: this.#steps, text }));
  }

  #finished(summary: string, notes: readonly string[]): Extract<CurbEvent, { type: "step_finished" }> {
    return { type: "step_finished", step: this.#steps, summary, progressNote: notes.join("\n") || null, repair: false };
  }
}

/** The model could not write a valid step, even when told why. */
export class InvalidStepsError extends CurbError {}

function summarize(results: readonly ToolResult[]): string {
  return results.map(({ tool, ok }) => (ok ? tool : `${tool} (failed)`)).join(", ") || "nothing ran";
}
