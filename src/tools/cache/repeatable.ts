import type { ToolCall } from "../../core/calls.js";
import { compareText, digestOf } from "../../core/text.js";
import type { Tool, ToolContext } from "../tool.js";

/** A tool whose result depends only on its arguments and on files. */
export interface RepeatableTool extends Tool {
  /** Differs whenever the result would. Undefined where finding that out costs as much as running the call. */
  fileFingerprint(args: ToolCall["args"], context: ToolContext): Promise<string | undefined>;
}

export function repeatable(
  tool: Tool,
  fileFingerprint: RepeatableTool["fileFingerprint"] = async () => undefined,
): Tool {
  const marked: RepeatableTool = { ...tool, fileFingerprint };
  return marked;
}

export function isRepeatable(tool: Tool | undefined): tool is RepeatableTool {
  return tool !== undefined && "fileFingerprint" in tool;
}

/** The same for the same call, in whatever order its arguments were written. */
export function cacheKeyOf({ name, args }: ToolCall): string {
  return digestOf(JSON.stringify([name, Object.entries(args).sort(([a], [b]) => compareText(a, b))]));
}
