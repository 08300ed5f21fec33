import { type Narrowing, REPLY_TOOL } from "../core/calls.js";
import type { CurbEvent, StepEvent } from "../core/events.js";
import { mapEvents } from "../models/map-events.js";
import { type StepRequest, type StepResult, stepBudget } from "../models/model.js";
import type { Action } from "../profiles/step-grammar.js";
import { type Budget, finalBudget } from "../thinking/setting.js";
import { allowsProse, lastStepSucceeded } from "./action-rule.js";
import { isWork } from "./run-calls.js";
import type { TurnContext } from "./turn-context.js";
import { STALL_QUESTION } from "./wording.js";

/** Prose that ends like this, in any language, leads up to something that is not there. */
const OPEN_END = /(?:[:\uFF1A\u2026]|\.\.\.)[\s*_]*$/;

/** How a step differs from an ordinary one. */
export interface StepOptions {
  /** It has to make a call. */
  readonly mustAct?: boolean;
  /** Counts the tries at this work, from 1. Later ones sample more freely. */
  readonly attempt?: number;
  /** By a tool's name: what the grammar admits of its arguments. */
  readonly narrowed?: ReadonlyMap<string, readonly Narrowing[]>;
}

interface StepOrder extends StepOptions {
  readonly step: number;
  readonly final: boolean;
}

/** Has the model write the next step of the conversation. */
export async function* modelStep(context: TurnContext, order: StepOrder): AsyncGenerator<CurbEvent, StepResult> {
  const { model, preamble, journal, settings, control, signal } = context;
  const request: StepRequest = {
    step: order.step,
    transcript: { preamble, entries: journal.entries },
    action: actionFor(context, order),
    thinking: budgetNow(context, order),
    attempt: order.attempt,
    takesBareCalls: settings.takesBareCalls,
    control,
    signal,
  };
  const result = yield* withRepliesAsProse(model.step(request));
  const { calls, prose } = result.entry;
  const mayStall = calls.length === 0 && OPEN_END.test(prose) && request.action.tools.some(isWork);
  return mayStall ? yield* askForCall(context, request, result) : result;
}

export function budgetNow(
  { model, journal, settings }: TurnContext,
  { final = false, attempt = 1 }: Partial<StepOrder> = {},
): Budget | undefined {
  const budget = stepBudget(model.info, settings.thinking, journal.entries, attempt);
  return final ? budget && finalBudget(budget) : budget;
}

function actionFor({ tools, journal, settings, output }: TurnContext, order: StepOrder): Action {
  const { final, mustAct, narrowed } = order;
  const offered = narrowed ? tools().map((tool) => ({ ...tool, narrowed: narrowed.get(tool.name) })) : tools();
  if (mustAct && !final) return { tools: offered.filter(isWork), prose: false };
  const prose = offered.every(isWork) || allowsProse(settings.actionRule, lastStepSucceeded(journal.entries));
  return { tools: final ? offered.filter((tool) => !isWork(tool)) : offered, prose, json: output?.json };
}

/** The question leaves no trace: the prose gains the calls that answer it, or stays as it was. */
async function* askForCall(
  { model }: TurnContext,
  request: StepRequest,
  stalled: StepResult,
): AsyncGenerator<CurbEvent, StepResult> {
  const { step, transcript, action } = request;
  yield { type: "llm_completion", step, ...stalled.usage };
  const { entry, callIds, usage } = yield* model.step({
    ...request,
    transcript: {
      ...transcript,
      entries: [...transcript.entries, stalled.entry, { role: "notice", text: STALL_QUESTION }],
    },
    action: { tools: action.tools.filter(isWork), prose: false, mayEnd: true },
    thinking: request.thinking && "off",
  });
  if (entry.calls.length === 0) return { ...stalled, usage };
  return { ...stalled, entry: { ...stalled.entry, calls: entry.calls, sampled: undefined }, callIds, usage };
}

/** To people, the text of a `reply` call is prose. */
function withRepliesAsProse(events: AsyncGenerator<StepEvent, StepResult>): AsyncGenerator<StepEvent, StepResult> {
  let hasProse = false;
  return mapEvents(events, (event): StepEvent[] => {
    if (event.type !== "call_delta" || event.tool !== REPLY_TOOL) {
      hasProse = event.type === "prose_delta" || (hasProse && event.type !== "step_started");
      return [event];
    }
    const text = event.phase === "started" && hasProse ? "\n\n" : event.text;
    hasProse ||= text !== "";
    return text ? [{ type: "prose_delta", step: event.step, text }] : [];
  });
}
