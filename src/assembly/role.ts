import { join } from "node:path";
import type { AgentParts } from "../agent/agent.js";
import { checkTool } from "../coding/checks/check.js";
import { CodingTurn } from "../coding/coding-turn.js";
import { firstPreface } from "../coding/context/first-message.js";
import { readInstructions } from "../coding/instructions.js";
import type { CodingParts } from "../coding/parts.js";
import type { Scaffold } from "../coding/scaffold.js";
import type { Config } from "../config/schema.js";
import type { Tool } from "../tools/tool.js";
import type { ChangeLog } from "../workspace/files/change-log.js";
import { environmentWithout } from "../workspace/process/environment.js";
import type { Secrets } from "../workspace/secrets/filter.js";
import type { Start } from "./resume.js";

export const DEFAULT_CHECK_SECONDS = 120;

/** What makes an agent a coding agent, or another kind. */
export interface Role extends Pick<AgentParts, "firstPreface" | "supervise"> {
  /** The paragraphs of the system prompt. */
  readonly prompt: readonly string[];
}

export interface RoleSetup {
  readonly scaffold: Scaffold;
  /** The library user's prompt, with which it is no coding agent. */
  readonly system: string | undefined;
  readonly contextSize: number;
  readonly shell: Tool;
  readonly builtins: readonly Tool[];
  readonly changes: ChangeLog;
  readonly secrets: Secrets;
  readonly beforeRollback: CodingParts["beforeRollback"];
  readonly changedByCommands: ReadonlySet<string>;
  readonly sessionFolder: string;
  readonly warn: (message: string) => void;
}

/** The tools that the coding agent has beside the general ones. A guided model is asked for its check instead. */
export function codingTools(config: Config, scaffold: Scaffold, shell: Tool): Tool[] {
  return scaffold.guides ? [] : [checkTool(runnerFor(config, shell))];
}

export async function chooseRole({ config, userFolder, currentCheck }: Start, setup: RoleSetup): Promise<Role> {
  const { scaffold, system, contextSize, changes, secrets, warn } = setup;
  const { cwd: workspace, check } = config;
  if (system !== undefined && check === undefined) return { prompt: [system] };

  // A character for every two tokens is about an eighth of the context.
  const fitting = (chars: number): number => Math.min(chars, Math.floor(contextSize / 2));
  const parts: CodingParts = {
    scaffold: { ...scaffold, guides: scaffold.guides && system === undefined },
    place: {
      workspace,
      env: environmentWithout([]),
      secrets,
      signal: new AbortController().signal,
      lastChangeAt: -Infinity,
    },
    room: { named: fitting(scaffold.room.named), searched: fitting(scaffold.room.searched) },
    check,
    runner: runnerFor(config, setup.shell),
    attempts: config.attempts ?? scaffold.attempts,
    builtins: new Set(setup.builtins.map(({ name }) => name)),
    instructions:
      system === undefined ? await readInstructions({ userFolder, workspace, contextSize, secrets, warn }) : [],
    changes,
    beforeRollback: setup.beforeRollback,
    changedByCommands: setup.changedByCommands,
    versionsFolder: join(setup.sessionFolder, "attempts"),
  };
  const supervise: Role["supervise"] = (turn) =>
    new CodingTurn(currentCheck ? { ...parts, check: currentCheck() } : parts, turn);
  if (system !== undefined) return { prompt: [system], supervise };
  return {
    prompt: [scaffold.systemPrompt, ...parts.instructions],
    firstPreface: (message, attached) => firstPreface(message, parts.room, parts.place, attached),
    supervise,
  };
}

function runnerFor({ checkTimeout = DEFAULT_CHECK_SECONDS }: Config, shell: Tool): CodingParts["runner"] {
  return { shell, timeoutSeconds: checkTimeout };
}
