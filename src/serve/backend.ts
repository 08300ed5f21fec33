import type { ToolCall } from "../core/calls.js";
import type { ProgressNoteEvent, StepUsage, TurnVerdict } from "../core/events.js";
import type { ModelInfo } from "../models/model.js";
import type { ServeRequest } from "./request.js";

/** A piece of an answer. None is ever taken back. */
export type AnswerPart = { readonly type: "thought" | "content"; readonly text: string } | ProgressNoteEvent;

export type TokenCounts = Pick<StepUsage, "promptTokens" | "cachedTokens" | "completionTokens" | "reasoningTokens">;

export interface AnswerEnding {
  readonly finishReason: "stop" | "length" | "tool_calls";
  /** The stop string that ended the prose. */
  readonly stoppedAt?: string;
  readonly calls: readonly ToolCall[];
  /** Of each step that it took. */
  readonly steps: readonly TokenCounts[];
  readonly sessionId?: string;
  readonly checkPassed?: boolean;
  readonly verdict?: TurnVerdict;
}

export type Emit = (part: AnswerPart) => void;

export interface AnswerJob {
  readonly promptTokens: number;
  /** Waits for its turn, and answers. */
  run(emit: Emit, signal: AbortSignal): Promise<AnswerEnding>;
}

/** What is served: the model, or curb's loop. */
export interface ServeBackend {
  readonly info: ModelInfo;
  /** How many jobs run at once. */
  readonly capacity: number;
  /** The tokens in the prompt, whether or not they fit. */
  count(request: ServeRequest, signal: AbortSignal): Promise<number>;
  /** Refuses what can't be answered, before the response has begun. */
  prepare(request: ServeRequest, signal: AbortSignal): Promise<AnswerJob>;
  /** Frees what it holds beside the model. */
  close?(): Promise<void>;
}

/** The first step's prompt, and every step's output. Clients take the total for the context in use. */
export function totalTokens(steps: readonly TokenCounts[]): TokenCounts {
  const { promptTokens = 0, cachedTokens = 0 } = steps[0] ?? {};
  const sum = (key: keyof TokenCounts): number => steps.reduce((total, step) => total + step[key], 0);
  return {
    promptTokens,
    cachedTokens,
    completionTokens: sum("completionTokens"),
    reasoningTokens: sum("reasoningTokens"),
  };
}
