import type { ToolCall } from "../core/calls.js";
import type { ProgressNoteEvent, StepUsage } from "../core/events.js";
import type { ModelInfo } from "../models/model.js";
import type { ChatRequest } from "./request.js";

/** A piece of an answer. None is ever taken back. */
export type Part = { readonly type: "thought" | "content"; readonly text: string } | ProgressNoteEvent;

export type Tokens = Pick<StepUsage, "promptTokens" | "cachedTokens" | "completionTokens" | "reasoningTokens">;

export interface Ending {
  readonly finishReason: "stop" | "length" | "tool_calls";
  readonly calls: readonly ToolCall[];
  /** Of each step that it took. */
  readonly steps: readonly Tokens[];
  readonly sessionId?: string;
}

/** Runs when the request's turn has come, and has the model to itself. */
export type Job = (emit: (part: Part) => void) => Promise<Ending>;

/** What is served: the model, or curb's loop. */
export interface Backend {
  readonly info: ModelInfo;
  /** Refuses what can't be answered, before the response has begun. */
  prepare(request: ChatRequest, signal: AbortSignal): Promise<Job>;
}
