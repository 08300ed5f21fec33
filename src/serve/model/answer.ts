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
    const { result, bareCall, tokens, sent, inProse } = await streamStep(model, request, stops, outlets);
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
    const { action, transcript, maxTokens } = request;
    const left = maxTokens && maxTokens - tokens.completionTokens;
    const isSpent = left !== undefined && left < 1;
    if (bareCall) {
      if (isSpent) return cutShort;
      // Taken again with no complaint: a model that has a bare call in its history goes on writing them.
      request = { ...request, action: { ...action, prose: false }, maxTokens: left };
      continue;
    }
    if (!result) return { ...cutShort, finishReason: "stop" };
    const { entry, fault } = result;
    if (fault?.kind === "truncated" || (fault?.kind === "repetition" && inProse)) return cutShort;

    const entries = [...transcript.entries, entry];
    const complaint = complaintAbout(result, schemas);
    if (!complaint) {
      const { calls, prose } = entry;
      if (calls.length > 0) return { finishReason: "tool_calls", calls, steps, content, entries };
      if (action.json) outlets.emit({ type: "content", text: prose });
      return { finishReason: "stop", calls, steps, content: action.json ? prose : content, entries };
    }
    if (request.step > 1) {
      const message = `The model's output was invalid twice: ask again, or loosen the schema. ${complaint.problem}`;
      throw new ApiError(502, "invalid_model_output", message);
    }
    if (isSpent) return cutShort;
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
