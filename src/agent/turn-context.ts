import type { ToolSpec } from "../core/calls.js";
import type { Entry, NoticeEntry, Preamble } from "../core/transcript.js";
import type { Model } from "../models/model.js";
import type { ThoughtControl } from "../models/thought-control.js";
import type { Journal } from "../sessions/journal.js";
import type { Margins } from "../thinking/plan.js";
import type { Thinking } from "../thinking/setting.js";
import type { CallOptions, Toolbox } from "../tools/toolbox.js";
import type { ActionRule } from "./action-rule.js";
import type { EventQueue } from "./event-queue.js";
import type { Hooks } from "./hooks.js";
import type { OutputFormat } from "./output.js";

export interface TurnSettings extends Margins {
  /** Undefined where the user chose none. */
  readonly thinking: Thinking | undefined;
  readonly maxSteps: number;
  readonly actionRule: ActionRule;
  /** Whether prose that is nothing but a call in plain JSON runs as that call. */
  readonly takesBareCalls: boolean;
}

export interface TurnContext {
  readonly model: Model;
  readonly preamble: Preamble;
  readonly journal: Journal;
  readonly toolbox: Toolbox;
  /** What the next step's grammar offers, which may be less than the preamble lists. */
  readonly tools: () => readonly ToolSpec[];
  /** While true, nothing may be changed or run. */
  readonly isPlanning: () => boolean;
  readonly hooks: readonly Hooks[];
  /** For a strategy that has a part in how the model's calls run. */
  readonly adapt?: CallOptions["adapt"];
  /** What the model must be told before its next step, given the conversation so far. */
  readonly stepNotices?: (entries: readonly Entry[]) => Promise<NoticeEntry[]>;
  readonly output?: OutputFormat;
  readonly control?: ThoughtControl;
  readonly sideEvents: EventQueue;
  /** Read again at each step. */
  readonly settings: TurnSettings;
  readonly signal: AbortSignal;
}
