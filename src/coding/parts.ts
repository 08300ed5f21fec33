import type { Done } from "../workspace/checkpoints/recorder.js";
import type { ChangeLog } from "../workspace/files/change-log.js";
import type { Place } from "../workspace/place.js";
import type { CheckRunner } from "./checks/check.js";
import type { Room } from "./context/first-message.js";
import type { Scaffold } from "./scaffold.js";

/** What the coding agent's turns are made from. */
export interface CodingParts {
  readonly scaffold: Scaffold;
  readonly place: Place;
  readonly room: Room;
  /** The user's, which runs unasked. */
  readonly check: string | undefined;
  readonly runner: CheckRunner;
  readonly attempts: number;
  /** The names of the built-in tools that the agent has. */
  readonly builtins: ReadonlySet<string>;
  /** The user's and the project's, a paragraph each. */
  readonly instructions: readonly string[];
  readonly changes: ChangeLog;
  /** Has the checkpoint follow a file that an attempt puts back. */
  readonly beforeRollback: (path: string) => Promise<Done | undefined>;
  /** In the running turn, as far as its checkpoint has seen. */
  readonly changedByCommands: ReadonlySet<string>;
  readonly versionsFolder: string;
}
