import type { CurbEvent } from "../../core/events.js";
import type { Model, StepRequest, StepResult } from "../../models/model.js";
import type { Emit, TokenCounts } from "../backend.js";
import { ApiError } from "../errors.js";
import { StopStrings } from "./stop-strings.js";

export interface Outlets {
  readonly emit: Emit;
  /** Gets every event. */
  readonly show: (event: CurbEvent) => void;
}

export interface StreamedStep {
  /** Absent when a stop string ended the step. */
  readonly result?: StepResult;
  readonly stoppedAt?: string;
  readonly tokens: TokenCounts;
  /** The prose that the client got. */
  readonly sent: string;
}

/** Takes a step, passing on its prose. Calls and JSON have to be checked whole first. */
export async function streamStep(
  model: Model,
  request: StepRequest,
  stops: readonly string[],
  { emit, show }: Outlets,
): Promise<StreamedStep> {
  const send = (text: string): void => void (text && emit({ type: "content", text }));
  const counted = { promptTokens: 0, cachedTokens: 0, reasoningTokens: 0, completionTokens: 0 };
  const prose = new StopStrings(stops);
  let result: StepResult | undefined;

  async function* events(): AsyncGenerator<CurbEvent> {
    result = yield* model.step({ ...request, takesBareCalls: true });
  }
  for await (const event of events()) {
    show(event);
    if (event.type === "step_started" && prose.text) {
      throw new ApiError(502, "model_failed", "The engine broke off in mid-answer: ask again.");
    } else if (event.type === "prefill_progress") {
      Object.assign(counted, { promptTokens: event.total, cachedTokens: event.cached });
    } else if (event.type === "thought_delta") {
      counted.reasoningTokens = event.tokens;
    } else if (event.type === "action_delta") {
      counted.completionTokens = counted.reasoningTokens + event.tokens;
    } else if (event.type === "prose_delta" && !request.action.json) {
      send(prose.push(event.text));
      if (prose.stoppedAt) break;
    }
  }
  if (result) show({ type: "llm_completion", step: request.step, ...result.usage });
  send(prose.finish());
  return { result, tokens: result?.usage ?? counted, sent: prose.text, stoppedAt: prose.stoppedAt };
}
