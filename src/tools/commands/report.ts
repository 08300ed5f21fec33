import { ToolError } from "../../core/errors.js";
import { formatBytes } from "../../core/text.js";
import { type Ending, MAX_PRINTED_CHARS } from "../../workspace/process/running-command.js";

export function describeEnding(ending: Ending): string {
  switch (ending.type) {
    case "exited":
      return `exit code ${ending.code}`;
    case "timeout":
      return "Stopped at its timeout.";
    case "flood":
      return `Stopped after printing ${formatBytes(MAX_PRINTED_CHARS)}. Make it print less, or send the output to a file.`;
    case "interrupted":
      return "interrupted while running: it may be partly done";
    case "stopped":
      return "Stopped.";
    case "killed":
      return "Killed by a signal.";
  }
}

/** Any ending but exit code 0 makes the report a failure. */
export function conclude(report: string, ending: Ending): string {
  if (ending.type === "exited" && ending.code === 0) return report;
  throw new ToolError(report);
}
