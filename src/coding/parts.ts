import type { Place } from "../workspace/place.js";
import type { Workspace } from "../workspace/workspace.js";
import type { CodeBudget } from "./context/first-message.js";
import type { Scaffold } from "./scaffold.js";
import type { CheckRunner } from "./verify/check-tool.js";

/** What the coding agent's turns are made from. */
export interface CodingParts {
  readonly scaffold: Scaffold;
  readonly place: Place;
  readonly room: CodeBudget;
  /** The user's, which runs unasked. */
  readonly check: string | undefined;
  readonly runner: CheckRunner;
  readonly attempts: number;
  /** The names of the built-in tools that the agent has. */
  readonly builtins: ReadonlySet<string>;
  /** The user's and the project's, a paragraph each. */
  readonly instructions: readonly string[];
  readonly workspace: Workspace;
  readonly testsMayChange: boolean;
}
