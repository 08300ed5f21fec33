import { describeFault, NOT_RUN_BESIDE_INVALID } from "../../agent/wording.js";
import type { Entry } from "../../core/transcript.js";
import type { Model, StepRequest, StepResult } from "../../models/model.js";
import type { Action } from "../../profiles/step-grammar.js";
import type { Ending, Tokens } from "../backend.js";
import { ApiError } from "../errors.js";
import type { Schemas } from "./schemas.js";
import { type Outlets, streamStep } from "./stream-step.js";

export interface Question {
  readonly step: StepRequest;
  readonly schemas: Schemas;
  readonly stops: readonly string[];
}

export interface Answer extends Ending {
  readonly content: string;
  /** The whole conversation as the model has now read it. */
  readonly entries: readonly Entry[];
}

interface Complaint {
  readonly problem: string;
  /** Tells the model. */
  readonly entry: Entry;
}

/** One step, and one more if its calls or its JSON need repair. */
export async function answer(model: Model, { step, schemas, stops }: Question, outlets: Outlets): Promise<Answer> {
  const steps: Tokens[] = [];
  let content = "";
  for (let request = step; ; ) {
    const { result, tokens, sent, inProse } = await streamStep(model, request, stops, outlets);
    steps.push(tokens);
    content += sent;
    const shown: Entry = { role: "assistant", prelude: "disabled", reasoning: "", prose: content, calls: [] };
    const cutShort: Answer = {
      finishReason: "length",
      calls: [],
      steps,
      content,
      entries: [...step.transcript.entries, shown],
    };
    if (!result) return { ...cutShort, finishReason: "stop" };
    const { entry, fault } = result;
    if (fault?.kind === "truncated" || (fault?.kind === "repetition" && inProse)) return cutShort;

    const { action, transcript, maxTokens } = request;
    const entries = [...transcript.entries, entry];
    const complaint = complaintAbout(result, schemas);
    if (!complaint) {
      const { calls, prose } = entry;
      if (calls.length > 0) return { finishReason: "tool_calls", calls, steps, content, entries };
      if (action.json) outlets.emit({ type: "content", text: prose });
      return { finishReason: "stop", calls, steps, content: action.json ? prose : content, entries };
    }
    if (steps.length > 1) {
      const message = `The model's output was invalid twice: ask again, or loosen the schema. ${complaint.problem}`;
      throw new ApiError(502, "invalid_model_output", message);
    }
    const left = maxTokens && maxTokens - tokens.completionTokens;
    if (left !== undefined && left < 1) return cutShort;
    request = {
      ...request,
      step: 2,
      transcript: { ...transcript, entries: [...entries, complaint.entry] },
      action: repairAction(action, entry.calls.length > 0 || !(inProse || action.json)),
      maxTokens: left,
    };
  }
}

/** Holds the model to what it tried. An apology in prose would be about a call that the client never saw. */
function repairAction(action: Action, triedToCall: boolean): Action {
  if (triedToCall && action.tools.length > 0) return { ...action, prose: false, json: undefined };
  return action.json ? { ...action, tools: [] } : action;
}

function complaintAbout({ entry: { calls, prose }, fault }: StepResult, schemas: Schemas): Complaint | undefined {
  if (calls.length === 0) {
    const problem = fault ? describeFault(fault) : schemas.problemWithAnswer(prose);
    return problem === undefined ? undefined : { problem, entry: { role: "notice", text: problem } };
  }
  const problems = calls.map((call) => schemas.problemWithCall(call));
  const problem = problems.find(Boolean);
  const results = calls.map(({ name }, at) => ({
    tool: name,
    ok: false,
    output: problems[at] ?? NOT_RUN_BESIDE_INVALID,
  }));
  return problem === undefined ? undefined : { problem, entry: { role: "results", results } };
}
