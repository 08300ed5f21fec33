import { CurbError } from "../core/errors.js";
import type { CurbEvent, TurnFinishedEvent } from "../core/events.js";
import { retryLostConnection } from "../models/retry.js";
import { promptLimit } from "../thinking/plan.js";
import { thinkingForStep } from "../thinking/setting.js";
import { replySpec } from "../tools/reply.js";
import { allowsProse, lastStepSucceeded } from "./action-rule.js";
import { adoptCompaction, compactIfNeeded } from "./compaction/compact.js";
import { intentOf } from "./intent.js";
import { LoopGuard } from "./loop-guard.js";
import { type Outcome, runCalls } from "./run-calls.js";
import { joinQueued } from "./steering.js";
import type { TurnContext } from "./turn-context.js";
import { describeFault, FINAL_STEP, FORGOT_CALL, LOOP_WARNING } from "./wording.js";

interface TurnState {
  step: number;
  repairing: boolean;
  notesExplained: boolean;
  forced?: "max_steps" | "loop_guard";
  readonly guard: LoopGuard;
}

export const REPLY_ONLY = [replySpec];

/** Takes steps until the model replies. The last event is always `turn_finished`. */
export async function* runTurn(context: TurnContext): AsyncGenerator<CurbEvent> {
  const state: TurnState = { step: 0, repairing: false, notesExplained: false, guard: new LoopGuard() };
  let end: Pick<TurnFinishedEvent, "reason" | "error">;
  try {
    do yield* prepareStep(context, state);
    while (!(yield* takeStep(context, state)) || (context.journal.queued.length > 0 && !state.forced));
    end = { reason: state.forced ?? "reply" };
  } catch (error) {
    if (context.signal.aborted) end = { reason: "interrupted" };
    else if (error instanceof CurbError) end = { reason: "failed", error: error.message };
    else throw error;
  }
  yield { type: "turn_finished", ...end, steps: state.step };
}

async function* prepareStep(context: TurnContext, state: TurnState): AsyncGenerator<CurbEvent> {
  const { model, journal, settings, signal } = context;
  signal.throwIfAborted();
  yield* joinQueued(journal);
  const limit = promptLimit(
    { ...settings, thinking: thinkingForStep(settings.thinking, journal.entries) },
    model.info.contextSize,
  );
  const compacted = yield* retryLostConnection(() => compactIfNeeded(context, journal.entries, limit), signal);
  if (compacted) {
    adoptCompaction(context, compacted);
    state.guard.forgiveOnce();
  }
  if (++state.step >= settings.maxSteps) state.forced ??= "max_steps";
  if (state.forced) tell(context, FINAL_STEP);
}

/** Returns whether the step ended the turn. */
async function* takeStep(context: TurnContext, state: TurnState): AsyncGenerator<CurbEvent, boolean> {
  const { model, preamble, journal, settings, control, signal } = context;
  const { step } = state;
  const tools = context.tools();
  const { entries } = journal;
  const final = state.forced !== undefined;
  const prose = allowsProse(settings.actionRule, lastStepSucceeded(entries));
  const { entry, usage, fault } = yield* model.step({
    step,
    transcript: { preamble, entries },
    action: { tools: final ? REPLY_ONLY : tools, prose },
    thinking: thinkingForStep(settings.thinking, entries),
    final,
    control,
    signal,
  });
  const { reply, notes, work, forgotCall } = intentOf(entry, tools);
  const complaint = fault ? describeFault(fault) : forgotCall && !final && !state.repairing ? FORGOT_CALL : undefined;
  const replied = reply !== undefined && complaint === undefined;
  journal.append({ type: "entry", entry });
  if (complaint) tell(context, complaint);
  await journal.written();

  yield { type: "llm_completion", step, ...usage };
  for (const text of notes) yield { type: "progress_note", step, text };
  let outcome: Outcome = { results: [], problem: complaint };
  if (replied) yield { type: "reply", step, text: reply };
  else if (complaint) yield { type: "notice", level: "warning", message: `Told the model: ${complaint}` };
  else if (final) outcome = { results: [], problem: "It made a call where only a reply is allowed." };
  else outcome = yield* runCalls({ step, calls: entry.calls, explainNotes: !state.notesExplained }, context);
  state.notesExplained ||= work.length > 0 && work.length < entry.calls.length;
  yield {
    type: "step_finished",
    step,
    summary: replied ? "replied" : summarize(outcome),
    progressNote: notes.join("\n") || null,
  };
  if (replied) {
    state.repairing = false;
    return true;
  }

  if (outcome.problem !== undefined && (state.repairing || final)) {
    const cause = final ? "gave no reply on its final step" : "made an invalid call twice in a row";
    throw new CurbError(`The model ${cause}: try again, or with a larger model or --context. ${outcome.problem}`);
  }
  state.repairing = outcome.problem !== undefined;
  const verdict = state.repairing ? "fine" : state.guard.observe(work, outcome.results);
  if (verdict === "warn") tell(context, LOOP_WARNING);
  if (verdict === "stop") state.forced = "loop_guard";
  return false;
}

function tell({ journal }: TurnContext, text: string): void {
  journal.append({ type: "entry", entry: { role: "notice", text } });
}

function summarize({ results }: Outcome): string {
  return results.map(({ tool, ok }) => (ok ? tool : `${tool} (failed)`)).join(", ") || "nothing ran";
}
