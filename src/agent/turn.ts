import type { ToolResult } from "../core/calls.js";
import { CurbError } from "../core/errors.js";
import type { CurbEvent, TurnFinishedEvent } from "../core/events.js";
import { writtenStep } from "../core/transcript.js";
import type { StepResult } from "../models/model.js";
import { retryLostConnection } from "../models/retry.js";
import { judgeStep, type Verdict } from "../models/verdict.js";
import { promptLimit } from "../thinking/plan.js";
import { unlessAborted } from "../tools/interruption.js";
import { adoptCompaction, compactIfNeeded } from "./compaction/compact.js";
import { HookChain, type HookedCall, type Reply } from "./hooks.js";
import { LoopGuard } from "./loop-guard.js";
import { budgetNow, modelStep } from "./model-step.js";
import { isWork, runCalls } from "./run-calls.js";
import { joinQueued } from "./steering.js";
import type { Direction, Supervise, SupervisedTurn, Supervisor } from "./supervisor.js";
import type { TurnContext } from "./turn-context.js";
import { FINAL_STEP, LOOP_WARNING } from "./wording.js";

type Written = Pick<StepResult, "entry" | "fault" | "callIds"> & Partial<Pick<StepResult, "usage">>;

/** Takes steps until the model replies. */
export class Turn implements SupervisedTurn {
  readonly #supervisor: Supervisor | undefined;
  readonly #hooks: HookChain;
  #guard = new LoopGuard();
  #steps = 0;
  #looping = false;
  #repairing = false;
  #notesExplained = false;

  constructor(
    readonly context: TurnContext,
    supervise?: Supervise,
  ) {
    this.#supervisor = supervise?.(this);
    this.#hooks = new HookChain([...context.hooks, this.#supervisor?.hooks ?? {}]);
  }

  get nextStep(): number {
    return this.#steps + 1;
  }

  get forced(): SupervisedTurn["forced"] {
    if (this.#looping) return "loop_guard";
    return this.nextStep >= this.context.settings.maxSteps ? "max_steps" : undefined;
  }

  /** The last event is always `turn_finished`. */
  async *run(): AsyncGenerator<CurbEvent> {
    let end: Pick<TurnFinishedEvent, "reason" | "error">;
    try {
      end = { reason: yield* this.#takeSteps() };
    } catch (error) {
      if (this.context.signal.aborted) end = { reason: "interrupted" };
      else if (error instanceof CurbError) end = { reason: "failed", error: error.message };
      else throw error;
    }
    yield { type: "turn_finished", ...end, steps: this.#steps, ...this.#supervisor?.outcome() };
  }

  async *perform({ id, ...call }: HookedCall): AsyncGenerator<CurbEvent, ToolResult> {
    this.#steps++;
    const step = { entry: writtenStep("", [call]), callIds: [id] };
    yield* this.#record(step);
    return (yield* this.#run(step, []))[0] as ToolResult;
  }

  startAfresh(): void {
    this.#guard = new LoopGuard();
    this.#looping = false;
    this.#repairing = false;
  }

  async *#takeSteps(): AsyncGenerator<CurbEvent, TurnFinishedEvent["reason"]> {
    const { journal, signal } = this.context;
    for (;;) {
      signal.throwIfAborted();
      yield* joinQueued(journal);
      const direction = this.#supervisor ? yield* this.#supervisor.beforeStep() : {};
      const { forced } = this;
      const replied = yield* this.#takeStep(direction, forced !== undefined);
      if (!replied || (!forced && journal.queued.length > 0)) continue;
      // While there is a memo the turn can be resumed, since its reply may still be under a check.
      if (journal.memo !== null) journal.append({ type: "memo", memo: null });
      await journal.written();
      return forced ?? "reply";
    }
  }

  /** Returns whether the step gave the reply. */
  async *#takeStep(direction: Direction, final: boolean): AsyncGenerator<CurbEvent, boolean> {
    const step = yield* this.#write(direction, final);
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
      return yield* this.#reply({ text: verdict.text, output: output?.value }, verdict.notes, final);
    if (verdict.kind === "run") yield* this.#run(step, verdict.notes);
    else yield* this.#sendBack(step, verdict, final);
    return false;
  }

  async *#write(direction: Direction, final: boolean): AsyncGenerator<CurbEvent, Written> {
    const { context } = this;
    if (direction.reply !== undefined) {
      this.#steps++;
      return { entry: writtenStep(direction.reply), callIds: [] };
    }
    const limit = promptLimit({ ...context.settings, thinking: budgetNow(context) }, context.model.info.contextSize);
    const compacted = yield* retryLostConnection(
      () => compactIfNeeded(context, context.journal.entries, limit),
      context.signal,
    );
    if (compacted) {
      adoptCompaction(context, compacted);
      this.#guard.forgiveOnce();
    }
    if (final) this.#tell(FINAL_STEP);
    return yield* modelStep(context, { ...direction, step: ++this.#steps, final });
  }

  async *#reply(reply: Reply, notes: readonly string[], final: boolean): AsyncGenerator<CurbEvent, boolean> {
    const { sideEvents, signal, output } = this.context;
    yield* this.#noted(notes);
    const refusal = yield* sideEvents.during(unlessAborted(this.#hooks.refusalOfReply(reply), signal));
    if (refusal !== undefined) {
      yield this.#complain(refusal);
      yield this.#finished("reply refused", notes);
      if (final) throw new CurbError(`The model's last reply was refused: ${refusal}`);
      return false;
    }
    const remarks = this.#supervisor?.remarks() ?? [];
    // Typed output stays JSON, so there the remarks stand apart.
    for (const message of output ? remarks : []) yield { type: "notice", level: "warning", message };
    const text = [reply.text, ...(output ? [] : remarks)].join("\n\n");
    yield { type: "reply", step: this.#steps, text, ...(output && { output: reply.output }) };
    yield this.#finished("replied", notes);
    return true;
  }

  async *#run({ entry, callIds }: Written, notes: readonly string[]): AsyncGenerator<CurbEvent, ToolResult[]> {
    yield* this.#noted(notes);
    const calls = entry.calls.map((call, index) => ({ ...call, id: callIds[index] as string }));
    const batch = { step: this.#steps, calls, explainNotes: !this.#notesExplained, hooks: this.#hooks };
    const outcomes = yield* runCalls(batch, this.context);
    this.#notesExplained ||= !calls.every(isWork);
    const results = outcomes.map(({ result }) => result);
    yield this.#finished(summarize(results), notes);
    const repeats = this.#guard.observe(calls.filter(isWork), outcomes);
    if (repeats === "warn") this.#tell(LOOP_WARNING);
    this.#looping = repeats === "stop";
    return results;
  }

  async *#sendBack(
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
    throw new CurbError(`The model ${cause}: try again, or with a larger model or --context. ${problem}`);
  }

  async *#record({ entry, usage }: Written): AsyncGenerator<CurbEvent> {
    this.context.journal.append({ type: "entry", entry });
    await this.context.journal.written();
    if (usage) yield { type: "llm_completion", step: this.#steps, ...usage };
  }

  #tell(text: string): void {
    this.context.journal.append({ type: "entry", entry: { role: "notice", text } });
  }

  #complain(text: string): CurbEvent {
    this.#tell(text);
    return { type: "notice", level: "warning", message: `Told the model: ${text}` };
  }

  #noted(notes: readonly string[]): CurbEvent[] {
    return notes.map((text) => ({ type: "progress_note", step: this.#steps, text }));
  }

  #finished(summary: string, notes: readonly string[]): Extract<CurbEvent, { type: "step_finished" }> {
    return { type: "step_finished", step: this.#steps, summary, progressNote: notes.join("\n") || null, repair: false };
  }
}

function summarize(results: readonly ToolResult[]): string {
  return results.map(({ tool, ok }) => (ok ? tool : `${tool} (failed)`)).join(", ") || "nothing ran";
}
