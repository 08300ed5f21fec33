import type { Hooks } from "../agent/hooks.js";
import { ownPaths, type StatePaths } from "../config/paths.js";
import type { Tool } from "../tools/tool.js";
import type { CheckpointPlace } from "../workspace/checkpoints/ledger.js";
import { type Done, Recorder } from "../workspace/checkpoints/recorder.js";
import { resolvePath } from "../workspace/files/paths.js";
import type { Start } from "./resume.js";

interface Tools {
  readonly builtins: readonly Tool[];
  readonly others: readonly Tool[];
}

export interface Checkpoints {
  hooksFor(tools: Tools): Hooks;
  /** For the shell that curb runs a check with, which is no call and so passes no hook. */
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
    return { hooksFor: () => ({}), recorded: (shell) => shell, changedByCommands: new Set(), endTurn: async () => {} };
  const recorder = new Recorder(checkpointPlace(config.cwd, paths), warn, session);
  return {
    hooksFor: (tools) => hooksFor(recorder, config.cwd, tools),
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

/** A built-in tool that writes changes only its `path`. Of any other that doesn't just read, nothing is known. */
function hooksFor(recorder: Recorder, workspace: string, tools: Tools): Hooks {
  const watches = new Map<string, Done[]>();
  return {
    async beforeCall({ id, name, args: { path } }) {
      const tool = [...tools.builtins, ...tools.others].find((each) => each.name === name);
      if (!tool || tool.effects === "read" || tool.delegatedEffects) return;
      const writes = tool.effects === "write" && typeof path === "string";
      const target = writes ? await resolvePath(workspace, path).catch(() => undefined) : undefined;
      const anywhere = !writes || !tools.builtins.includes(tool);
      // Changes run one at a time, so an earlier call that is still here was refused.
      watches.clear();
      watches.set(id, [
        ...(target ? [await recorder.beforeWrite(target)] : []),
        ...(anywhere ? [await recorder.beforeCommand()] : []),
      ]);
    },
    async afterCall({ id }) {
      for (const done of watches.get(id) ?? []) await done();
      watches.delete(id);
    },
  };
}
