import type { ToolSpec } from "../../core/calls.js";
import type { CurbEvent } from "../../core/events.js";
import { callOpening } from "../../models/chat/chat-output.js";
import type { Model, ModelInfo, StepRequest, StepResult } from "../../models/model.js";
import { selectProfile } from "../../profiles/select.js";
import type { Action } from "../../profiles/step-grammar.js";
import type { Part, Tokens } from "../backend.js";
import { ApiError } from "../errors.js";
import { ProseStream } from "./prose-stream.js";

export interface Outlets {
  readonly emit: (part: Part) => void;
  /** Gets every event. */
  readonly show: (event: CurbEvent) => void;
}

export interface StreamedStep {
  /** Absent when a stop string or a bare call ended the step. */
  readonly result?: StepResult;
  /** It began a call as plain JSON, without the tags. */
  readonly bareCall: boolean;
  readonly tokens: Tokens;
  /** The prose that the client got. */
  readonly sent: string;
  /** Whether it was writing free prose when it ended, and neither a call nor JSON. */
  readonly inProse: boolean;
}

/** Takes a step, passing on its prose. Calls and JSON have to be checked whole first. */
export async function streamStep(
  model: Model,
  request: StepRequest,
  stops: readonly string[],
  { emit, show }: Outlets,
): Promise<StreamedStep> {
  const { action } = request;
  const isFree = action.prose && !action.json;
  const send = (text: string): void => void (text && emit({ type: "content", text }));
  const openings = callOpenings(model.info, action);
  const bareOpenings = model.info.engine === "chat" ? [] : action.tools.flatMap(bareOpeningsOf);
  const counted = { promptTokens: 0, cachedTokens: 0, reasoningTokens: 0, completionTokens: 0 };
  let prose = new ProseStream(openings, stops, bareOpenings);
  let result: StepResult | undefined;

  async function* events(): AsyncGenerator<CurbEvent> {
    result = yield* model.step(request);
  }
  for await (const event of events()) {
    show(event);
    if (event.type === "step_started") {
      if (prose.text) throw new ApiError(502, "model_failed", "The engine broke off in mid-answer: ask again.");
      prose = new ProseStream(openings, stops, bareOpenings);
    } else if (event.type === "prefill_progress") {
      Object.assign(counted, { promptTokens: event.total, cachedTokens: event.cached });
    } else if (event.type === "thought_delta") {
      counted.reasoningTokens = event.tokens;
    } else if (event.type === "action_delta" && isFree) {
      counted.completionTokens = counted.reasoningTokens + event.tokens;
      send(prose.push(event.text));
      if (prose.endedBy === "stop" || prose.endedBy === "bare call") break;
    }
  }
  if (result) show({ type: "llm_completion", step: request.step, ...result.usage });
  if (isFree) send(prose.finish(result?.fault ? undefined : result?.entry.prose));
  const bareCall = prose.endedBy === "bare call";
  return { result, bareCall, tokens: result?.usage ?? counted, sent: prose.text, inProse: isFree && !prose.endedBy };
}

function bareOpeningsOf({ name }: ToolSpec): string[] {
  return ["", "```\n", "```json\n"].map((fence) => `${fence}{"name": ${JSON.stringify(name)}, "arguments":`);
}

function callOpenings({ engine, profile, dialect }: ModelInfo, { tools }: Action): string[] {
  if (engine === "chat") return tools.map(({ name }) => callOpening(name));
  return [selectProfile(`${profile}:${dialect}`, undefined).calls.open];
}
