import type { Tool } from "../../tools/tool.js";
import type { Toolbox } from "../../tools/toolbox.js";

/** Runs a script for bash in the workspace, with a check's permission and no more. Gives its output, masked and whole. */
export type Rerun = (script: string, timeoutSeconds: number) => Promise<string>;

/** `command` is a check that has been allowed already, and `shell` the tool that ran it, in a sandbox or not. */
export function rerunFor(command: string, shell: Tool, toolbox: Toolbox, signal: AbortSignal): Rerun {
  return async (script, timeout) => {
    let output = "";
    const onEnd = (text: string): void => {
      output = text;
    };
    const run: Tool["run"] = (args, context) => shell.run(args, { ...context, substitute: { script, onEnd } });
    await toolbox.runUnasked({ ...shell, run }, { command, timeout }, signal);
    signal.throwIfAborted();
    return output;
  };
}
