import { z } from "zod";
import { ToolError } from "../core/errors.js";
import { formatBytes } from "../core/text.js";
import { type Ending, MAX_PRINTED_CHARS, runCommand } from "../workspace/process/run-command.js";
import { defineTool } from "./define-tool.js";
import { presentOutput } from "./output/present.js";
import type { Tool } from "./tool.js";

const DEFAULT_TIMEOUT_SECONDS = 120;
const MAX_TIMEOUT_SECONDS = 1800;

export const shellTool: Tool = defineTool({
  name: "shell",
  description: "Run a command.",
  unlisted: ["timeout"],
  schema: z.object({ command: z.string(), timeout: z.number().optional() }),
  effects: "execute",
  access({ command }) {
    if (command.trim() === "") throw new ToolError("The command is empty. Give a command to run.");
    if (command.includes("\0")) throw new ToolError("A command can't hold a NUL character. Leave it out.");
    return { command };
  },
  async run({ command, timeout = 0 }, context) {
    const seconds = timeout > 0 ? Math.min(timeout, MAX_TIMEOUT_SECONDS) : DEFAULT_TIMEOUT_SECONDS;
    const { output, ending } = await runCommand(command, seconds * 1000, context);
    const report = `${await presentOutput(output, command, context)}\n[${describeEnding(ending, seconds)}]`;
    if (ending.type === "exited" && ending.code === 0) return report;
    throw new ToolError(report);
  },
});

function describeEnding(ending: Ending, seconds: number): string {
  switch (ending.type) {
    case "exited":
      return `exit code ${ending.code}${ending.leftRunning ? "; still running in the background" : ""}`;
    case "timeout":
      return `Timed out after ${seconds} s and was stopped. Add a longer "timeout" in seconds, or end a server's command with &.`;
    case "flood":
      return `Stopped after printing ${formatBytes(MAX_PRINTED_CHARS)}. Make it print less, or send the output to a file.`;
    case "interrupted":
      return "interrupted while running: it may be partly done";
    case "killed":
      return "Killed by a signal.";
  }
}
