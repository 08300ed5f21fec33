import type { AgentParts } from "../agent/agent.js";
import { describeAbsence, describeEnvironment } from "../coding/context/environment.js";
import { firstPreface } from "../coding/context/first-message.js";
import { Instructions } from "../coding/instructions/instructions.js";
import type { CodingParts } from "../coding/parts.js";
import { type Scaffold, UNGUIDED } from "../coding/scaffold.js";
import { solve } from "../coding/solve.js";
import { checkTool } from "../coding/verify/check-tool.js";
import type { Config } from "../config/schema.js";
import type { Tool } from "../tools/tool.js";
import { environmentWithout } from "../workspace/process/environment.js";
import type { Secrets } from "../workspace/secrets/filter.js";
import type { Workspace } from "../workspace/workspace.js";
import type { Start } from "./resume.js";

export const DEFAULT_CHECK_SECONDS = 120;

/** What makes an agent a coding agent, or another kind. */
export interface Role extends Pick<AgentParts, "firstPreface" | "resumeNotice" | "stepNotices" | "strategy"> {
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
  readonly workspace: Workspace;
  /** The top of the workspace's repository, if it is in one. */
  readonly repository?: string;
  readonly secrets: Secrets;
  /** curb's own files and folders. */
  readonly state?: readonly string[];
  readonly warn: (message: string) => void;
}

/** The tools that the coding agent has beside the general ones. A guided model is asked for its check instead. */
export function codingTools(config: Config, scaffold: Scaffold, shell: Tool): Tool[] {
  return scaffold.asksFirst ? [] : [checkTool(runnerFor(config, shell))];
}

export async function chooseRole(
  { config, userFolder, pausedAt, currentCheck }: Start,
  setup: RoleSetup,
): Promise<Role> {
  const { scaffold, system, contextSize, secrets, state = [], warn } = setup;
  const { cwd: workspace, check } = config;
  if (system !== undefined && check === undefined) return { prompt: [system] };

  const project = { workspace, repository: setup.repository };
  const root = project.repository ?? workspace;
  const instructions = new Instructions({ userFolder, workspace, root, state, contextSize, secrets, warn });
  // A character for every two tokens is about an eighth of the context.
  const fitting = (chars: number): number => Math.min(chars, Math.floor(contextSize / 2));
  const parts: CodingParts = {
    scaffold: system === undefined ? scaffold : { ...scaffold, ...UNGUIDED },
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
    instructions: system === undefined ? await instructions.forPrompt() : [],
    workspace: setup.workspace,
    testsMayChange: config.testsMayChange ?? false,
  };
  const strategy: Role["strategy"] = (context) =>
    solve(currentCheck ? { ...parts, check: currentCheck() } : parts, context);
  const room = scaffold.codeInFirstMessage ? parts.room : { named: 0, searched: 0 };
  if (system !== undefined) return { prompt: [system], strategy };
  return {
    prompt: [scaffold.systemPrompt, ...parts.instructions],
    async firstPreface(message, attached) {
      const environment = scaffold.tellsEnvironment ? [describeEnvironment(project).then(secrets.mask)] : [];
      return (await Promise.all([...environment, firstPreface(message, room, parts.place, attached)])).join("\n\n");
    },
    resumeNotice: pausedAt === undefined ? undefined : (entries) => describeAbsence(project, entries, pausedAt),
    stepNotices: (entries) => instructions.forTouchedFolders(entries),
    strategy,
  };
}

function runnerFor({ checkTimeout = DEFAULT_CHECK_SECONDS }: Config, shell: Tool): CodingParts["runner"] {
  return { shell, timeoutSeconds: checkTimeout };
}
