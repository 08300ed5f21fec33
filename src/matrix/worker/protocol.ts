import type { Config } from "../../config/schema.js";
import type { CurbEvent } from "../../core/events.js";
import type { OutsideHarness } from "../plan/outside-harness.js";
import type { Cell } from "../results.js";

/** All that a worker learns of a cell. The check and the task's folder are not in it. */
export interface Order {
  readonly config: Config;
  readonly outside: OutsideHarness | undefined;
  readonly bare: boolean;
  readonly prompt: string;
  /** The failing test's command line and the files to change, where the task's set names them. */
  readonly test: string | undefined;
  readonly sources: readonly string[] | undefined;
  /** The places that hold the task's answer. */
  readonly hidden: readonly string[] | undefined;
  /** For the cell's session, or an outside harness's state. */
  readonly home: string;
  /** PATH for the cell's commands. */
  readonly path: string;
  /** The task's own variables, and the credentials that the matrix lists for the arm. A worker has no others. */
  readonly variables: NodeJS.ProcessEnv;
  readonly timeoutMs: number;
}

export interface Ended {
  readonly type: "ended";
  readonly ending: Cell["ending"];
  readonly wallMs: number;
  readonly waitedMs?: number;
  readonly reply?: string;
  readonly error?: string;
  readonly verdict?: Cell["verdict"];
  readonly log?: string;
  readonly backend?: string;
}

export type Outcome = Ended | { readonly type: "not_started"; readonly error: string };

export type Report =
  /** The cell's clock starts. */
  | { readonly type: "started"; readonly backend?: string }
  | { readonly type: "event"; readonly event: CurbEvent; readonly atMs: number }
  | Outcome;

export type Reporter = (message: Report) => void;
