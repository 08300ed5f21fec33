import type { StepEvent, StepUsage } from "../core/events.js";
import type { Sampling } from "../core/sampling.js";
import type { AssistantEntry, Transcript } from "../core/transcript.js";
import type { Action } from "../profiles/step-grammar.js";
import type { StepThinking } from "../thinking/setting.js";
import type { ThoughtControl } from "./thought-control.js";

export interface ModelInfo {
  readonly engine: string;
  readonly name: string;
  readonly backend: string;
  readonly profile: string;
  readonly dialect: string;
  readonly contextSize: number;
  /** Whether the call format cannot spell its own delimiter, so that `write` and `edit` need an escape. */
  readonly rawStrings: boolean;
  /** Equal for two models only when the ids that one sampled mean the same to the other. */
  readonly vocabulary: string;
}

export interface StepRequest {
  readonly step: number;
  readonly transcript: Transcript;
  readonly action: Action;
  /** Undefined where the user chose none. */
  readonly thinking: StepThinking | undefined;
  /** The forced final step. */
  readonly final: boolean;
  readonly signal: AbortSignal;
  readonly control?: ThoughtControl;
  /** These two beat the model's own settings. */
  readonly sampling?: Partial<Sampling>;
  readonly seed?: number;
  /** A cap on thought and action together. */
  readonly maxTokens?: number;
}

/** Why an action was thrown away. */
export type Fault =
  { readonly kind: "truncated" | "repetition" } | { readonly kind: "malformed"; readonly detail: string };

export interface StepResult {
  /** After a fault it holds the thought alone. */
  readonly entry: AssistantEntry;
  readonly usage: StepUsage;
  readonly fault?: Fault;
}

/** All that the loop sees of a model. A step keeps to its budget and returns only whole calls, or it throws. */
export interface Model {
  readonly info: ModelInfo;
  step(request: StepRequest): AsyncGenerator<StepEvent, StepResult>;
  /** The tokens in the prompt that a step on this transcript would get. */
  measure(transcript: Transcript, signal: AbortSignal): Promise<number>;
  /** Answers the transcript's last entry with no thought, under `summaryGrammar`, in at most `maxTokens`. */
  summarize(transcript: Transcript, maxTokens: number, signal: AbortSignal): Promise<string>;
  /** The same model for a subagent. Its steps may run beside this one's, and leave this one's cache alone. */
  fork(signal: AbortSignal): Promise<Model>;
  dispose(): Promise<void>;
}
