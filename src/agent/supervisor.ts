import type { Narrowing, ToolResult } from "../core/calls.js";
import type { CurbEvent, TurnFinishedEvent } from "../core/events.js";
import type { HookedCall, Hooks } from "./hooks.js";
import type { TurnContext } from "./turn-context.js";

/** What a supervisor may see and do in the turn that it attends. */
export interface SupervisedTurn {
  readonly context: TurnContext;
  /** The number of the step that comes next. */
  readonly nextStep: number;
  /** Whether the next step is the last, and why. */
  readonly forced: "max_steps" | "loop_guard" | undefined;
  /** Takes a step whose call the supervisor wrote. It is checked, approved, logged and run like the model's own. */
  perform(call: HookedCall): AsyncGenerator<CurbEvent, ToolResult>;
  /** Forgets the repeats and repairs so far. */
  startAfresh(): void;
}

/** How the next step differs from an ordinary one. */
export interface Direction {
  /** Ends the turn with this text, with no step of the model's. */
  readonly reply?: string;
  /** It has to make a call. */
  readonly mustAct?: boolean;
  /** Counts the tries at this work, from 1. Later ones sample more freely. */
  readonly attempt?: number;
  /** By a tool's name: what the grammar admits of its arguments. */
  readonly narrowed?: ReadonlyMap<string, readonly Narrowing[]>;
}

/** Attends one turn. The loop knows nothing of what the work is; this is where that knowledge comes in. */
export interface Supervisor {
  readonly hooks: Hooks;
  beforeStep(): AsyncGenerator<CurbEvent, Direction>;
  /** What the user must know beside a reply, whatever the model said. */
  remarks(): readonly string[];
  /** Comes last, however the turn ended. */
  outcome(): Pick<TurnFinishedEvent, "checkPassed" | "changedFiles" | "ranCommands">;
}

export type Supervise = (turn: SupervisedTurn) => Supervisor;
