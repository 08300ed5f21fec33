import { ownPaths, type StatePaths } from "../config/paths.js";
import type { Tool } from "../tools/tool.js";
import type { Permissions, ToolboxOptions } from "../tools/toolbox.js";
import type { CheckpointPlace } from "../workspace/checkpoints/ledger.js";
import { type Done, Recorder } from "../workspace/checkpoints/recorder.js";
import { resolvePath } from "../workspace/files/paths.js";
import type { Start } from "./resume.js";

export interface Checkpoints {
  beforeChange(builtins: readonly Tool[]): ToolboxOptions["beforeChange"];
  beforeRollback(path: string): Promise<Done | undefined>;
  /** For a question in the middle of a command: what the user changes meanwhile is theirs. */
  unrecorded(ask: Permissions["ask"]): Permissions["ask"];
  /** For the shell that curb runs a check with, which is no call of a step. */
  recorded(shell: Tool): Tool;
  readonly changedByCommands: ReadonlySet<string>;
  endTurn(): Promise<void>;
}

export function checkpointPlace(workspace: string, paths: StatePaths): CheckpointPlace {
  return { workspace, root: paths.checkpoints, state: ownPaths(paths) };
}

export function checkpointsFor(
  { config, paths }: Start,
  session: string,
  warn: (message: string) => void,
): Checkpoints {
  if (!paths)
    return {
      beforeChange: () => undefined,
      beforeRollback: async () => undefined,
      unrecorded: (ask) => ask,
      recorded: (shell) => shell,
      changedByCommands: new Set(),
      endTurn: async () => {},
    };
  const recorder = new Recorder(checkpointPlace(config.cwd, paths), warn, session);
  return {
    // A built-in tool that writes changes only its `path`. Of any other that doesn't just read, nothing is known.
    beforeChange:
      (builtins) =>
      async (tool, { path }) => {
        if (tool.delegatedEffects) return undefined;
        const writes = tool.effects === "write" && typeof path === "string";
        const target = writes ? await resolvePath(config.cwd, path).catch(() => undefined) : undefined;
        if (!writes || !builtins.some(({ name }) => name === tool.name)) return recorder.beforeCommand(target);
        return target === undefined ? undefined : recorder.beforeWrite(target);
      },
    beforeRollback: (path) => recorder.beforeWrite(path),
    unrecorded: (ask) => ask && ((request) => recorder.paused(() => ask(request))),
    recorded: (shell) => ({
      ...shell,
      async run(args, context) {
        const done = await recorder.beforeCommand();
        try {
          return await shell.run(args, context);
        } finally {
          await done();
        }
      },
    }),
    changedByCommands: recorder.changedByCommands,
    endTurn: () => recorder.endTurn(),
  };
}
