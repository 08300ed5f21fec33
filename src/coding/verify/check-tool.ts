import type { Tool } from "../../tools/tool.js";

export const CHECK_TOOL = "check";

export interface CheckRunner {
  readonly shell: Tool;
  readonly timeoutSeconds: number;
}

/** Runs like `shell`. It is the solver that takes its command for the turn's check. */
export function checkTool({ shell, timeoutSeconds: timeout }: CheckRunner): Tool {
  return {
    name: CHECK_TOOL,
    description:
      "Before you change anything, run the command whose exit 0 will show that the task is done, such as its tests. It is run again before your answer.",
    schema: { type: "object", properties: { command: { type: "string" } }, required: ["command"] },
    effects: "execute",
    access: ({ command }, context) => shell.access?.({ command }, context) ?? {},
    run: ({ command }, context) => shell.run({ command, timeout }, context),
  };
}
