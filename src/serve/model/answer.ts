import type { Entry } from "../../core/transcript.js";
import { writtenStep } from "../../core/transcript.js";
import type { Model, StepRequest } from "../../models/model.js";
import { judgeStep } from "../../models/verdict.js";
import type { Action } from "../../profiles/step-grammar.js";
import type { AnswerEnding, TokenCounts } from "../backend.js";
import { ApiError } from "../errors.js";
import type { Schemas } from "./schemas.js";
import { type Outlets, streamStep } from "./stream-step.js";

export interface ModelQuestion {
  readonly step: StepRequest;
  readonly schemas: Schemas;
  readonly stops: readonly string[];
}

export interface Answer extends AnswerEnding {
  readonly content: string;
  /** The whole conversation as the model has now read it. */
  readonly entries: readonly Entry[];
}

/** One step, and one more if its calls or its JSON need repair. */
export async function answer(model: Model, { step, schemas, stops }: ModelQuestion, outlets: Outlets): Promise<Answer> {
  const steps: TokenCounts[] = [];
  let content = "";
  for (let request = step; ; ) {
    const { result, tokens, sent, stoppedAt } = await streamStep(model, request, stops, outlets);
    steps.push(tokens);
    content += sent;
    const shown = writtenStep(content);
    const cutShort: Answer = {
      finishReason: "length",
      calls: [],
      steps,
      content,
      entries: [...step.transcript.entries, shown],
    };
    if (!result) return { ...cutShort, finishReason: "stop", stoppedAt };
    const { action, transcript, maxTokens } = request;
    const { entry, fault, beganCall } = result;
    const inProse = action.prose && !action.json && !beganCall;
    if (fault?.kind === "truncated" || (fault?.kind === "repetition" && inProse)) return cutShort;

    const entries = [...transcript.entries, entry];
    const verdict = judgeStep(result, {
      problemWithCall: (call) => schemas.problemWithCall(call),
      problemWithReply: (text) => schemas.problemWithAnswer(text),
      hasReplyTool: false,
      mayRepair: request === step,
    });
    if (verdict.kind === "run") return { finishReason: "tool_calls", calls: entry.calls, steps, content, entries };
    if (verdict.kind === "reply") {
      if (action.json) outlets.emit({ type: "content", text: verdict.text });
      return { finishReason: "stop", calls: [], steps, content: action.json ? verdict.text : content, entries };
    }
    if (verdict.kind === "fail") {
      const message = `The model's output was invalid twice: ask again, or loosen the schema. ${verdict.problem}`;
      throw new ApiError(502, "invalid_model_output", message);
    }
    const left = maxTokens && maxTokens - tokens.completionTokens;
    if (left !== undefined && left < 1) return cutShort;
    request = {
      ...request,
      step: 2,
      transcript: { ...transcript, entries: [...entries, verdict.told] },
      action: repairAction(action, beganCall || !action.prose),
      maxTokens: left,
    };
  }
}

/** Holds the model to what it tried. An apology in prose would be about a call that the client never saw. */
function repairAction(action: Action, triedToCall: boolean): Action {
  if (triedToCall && action.tools.length > 0) return { ...action, prose: false, json: undefined };
  return action.json ? { ...action, tools: [] } : action;
}
