import { REPLY_TOOL, type ToolResult } from "../core/calls.js";
import { CurbError } from "../core/errors.js";
import type { CurbEvent, TurnFinishedEvent } from "../core/events.js";
import type { AssistantEntry, Entry, Preamble } from "../core/transcript.js";
import type { Model } from "../models/model.js";
import type { Thinking } from "../thinking/setting.js";
import { replySpec } from "../tools/reply.js";
import type { Toolbox } from "../tools/toolbox.js";
import { type ActionRule, allowsProse } from "./action-rule.js";
import { intentOf } from "./intent.js";
import { LoopGuard } from "./loop-guard.js";
import { type Batch, resultsForModel, runCalls } from "./run-calls.js";
import { describeFault, FINAL_STEP, LOOP_WARNING } from "./wording.js";

export interface TurnContext {
  readonly model: Model;
  readonly toolbox: Toolbox;
  readonly preamble: Preamble;
  /** Ends with the user's message. The turn only appends to it. */
  readonly entries: Entry[];
  /** Read again at each step. */
  readonly settings: { readonly thinking: Thinking; readonly maxSteps: number; readonly actionRule: ActionRule };
  readonly signal: AbortSignal;
}

interface TurnState {
  step: number;
  lastStepSucceeded: boolean;
  repairing: boolean;
  notesExplained: boolean;
  forced?: "max_steps" | "loop_guard";
  readonly guard: LoopGuard;
}

export const REPLY_ONLY = [replySpec];

/** Takes steps until the model replies. The last event is always `turn_finished`. */
export async function* runTurn(context: TurnContext): AsyncGenerator<CurbEvent> {
  const state: TurnState = {
    step: 0,
    lastStepSucceeded: false,
    repairing: false,
    notesExplained: false,
    guard: new LoopGuard(),
  };
  let end: Pick<TurnFinishedEvent, "reason" | "error">;
  try {
    while (!(yield* takeStep(context, state)));
    end = { reason: state.forced ?? "reply" };
  } catch (error) {
    if (context.signal.aborted) end = { reason: "interrupted" };
    else if (error instanceof CurbError) end = { reason: "failed", error: error.message };
    else throw error;
  }
  yield { type: "turn_finished", ...end, steps: state.step };
}

/** Returns whether the step ended the turn. */
async function* takeStep(context: TurnContext, state: TurnState): AsyncGenerator<CurbEvent, boolean> {
  const { model, preamble, entries, settings, signal } = context;
  signal.throwIfAborted();
  const step = ++state.step;
  if (step >= settings.maxSteps) state.forced ??= "max_steps";
  const final = state.forced !== undefined;
  if (final) entries.push({ role: "notice", text: FINAL_STEP });

  const { entry, usage, fault } = yield* model.step({
    step,
    transcript: { preamble, entries },
    action: {
      tools: final ? REPLY_ONLY : preamble.tools,
      prose: allowsProse(settings.actionRule, state.lastStepSucceeded),
    },
    thinking: settings.thinking,
    final,
    signal,
  });
  entries.push(entry);
  const { reply, notes, work } = intentOf(entry);
  const batch: Batch = { step, work, results: [] };
  const replied = reply !== undefined && !fault;
  let problem = fault && describeFault(fault);
  try {
    yield { type: "llm_completion", step, ...usage };
    for (const text of notes) yield { type: "progress_note", step, text };
    if (replied) yield { type: "reply", step, text: reply };
    else if (problem) yield { type: "notice", level: "warning", message: `Told the model: ${problem}` };
    else if (final) problem = "It called a tool where only a reply is allowed.";
    else problem = yield* runCalls(batch, context.toolbox, signal);
  } finally {
    // Also when the consumer stops listening, so that no call is left without a result.
    if (fault) entries.push({ role: "notice", text: describeFault(fault) });
    else if (!replied) recordResults(entries, entry, batch, state);
  }
  const summary = replied ? "replied" : fault ? `nothing ran: ${fault.kind}` : summarize(batch.results);
  yield { type: "step_finished", step, summary, progressNote: notes.join("\n") || null };
  if (!replied) planNextStep(entries, batch, problem, state);
  return replied;
}

function recordResults(entries: Entry[], { calls }: AssistantEntry, batch: Batch, state: TurnState): void {
  entries.push({ role: "results", results: resultsForModel(calls, batch, !state.notesExplained) });
  state.notesExplained ||= batch.work.length > 0 && calls.some(({ name }) => name === REPLY_TOOL);
}

function planNextStep(entries: Entry[], batch: Batch, problem: string | undefined, state: TurnState): void {
  if (problem !== undefined && (state.repairing || state.forced)) {
    const cause = state.forced ? "gave no reply on its final step" : "made an invalid call twice in a row";
    throw new CurbError(`The model ${cause}; try again, or with a larger model or --context. ${problem}`);
  }
  state.repairing = problem !== undefined;
  state.lastStepSucceeded = !state.repairing && batch.results.every(({ ok }) => ok);
  if (state.repairing) return;
  const verdict = state.guard.observe(batch.work, batch.results);
  if (verdict === "warn") entries.push({ role: "notice", text: LOOP_WARNING });
  if (verdict === "stop") state.forced = "loop_guard";
}

function summarize(results: readonly ToolResult[]): string {
  return results.map(({ tool, ok }) => (ok ? tool : `${tool} (failed)`)).join(", ") || "nothing ran";
}
