import type { ToolCall as ShownCall, ToolCallContent, ToolKind } from "@agentclientprotocol/sdk";
import type { ToolCall } from "../core/calls.js";
import { clip, oneLine } from "../core/text.js";
import { textArgument } from "../tools/editing/text-argument.js";
import { absolutePath } from "../workspace/files/paths.js";

const MAX_TITLE_CHARS = 200;

/** For each built-in tool, its kind and the argument that says what it works on. */
const BUILTINS = new Map<string, readonly [ToolKind, string]>([
  ["read", ["read", "path"]],
  ["write", ["edit", "path"]],
  ["edit", ["edit", "path"]],
  ["rename", ["edit", "name"]],
  ["search", ["search", "pattern"]],
  ["glob", ["search", "pattern"]],
  ["symbols", ["search", "name"]],
  ["shell", ["execute", "command"]],
  ["fetch", ["fetch", "url"]],
  ["delegate", ["think", "goal"]],
]);

export function titleOf(tool: string, subject: string): string {
  return clip(`${tool} ${oneLine(subject)}`.trim(), MAX_TITLE_CHARS);
}

export function viewOf(call: ToolCall, workspace: string): Pick<ShownCall, "title" | "name" | "kind" | "locations"> {
  const { name, args } = call;
  const [kind, main] = BUILTINS.get(name) ?? ["other"];
  const subject = main && args[main];
  const path = shownFileOf(call, workspace);
  const line =
    name === "read" && Number.isInteger(args.offset) && Number(args.offset) > 0 ? Number(args.offset) : undefined;
  return {
    title: titleOf(name, typeof subject === "string" ? subject : ""),
    name,
    kind,
    locations: path ? [{ path, line }] : [],
  };
}

/** The absolute path of the one file that a call reads or changes. */
export function shownFileOf({ name, args: { path } }: ToolCall, workspace: string): string | undefined {
  const isNamed = BUILTINS.get(name)?.[1] === "path" && typeof path === "string" && !path.includes("\0");
  return isNamed ? absolutePath(workspace, path) : undefined;
}

export function changesFile({ name }: ToolCall): boolean {
  return BUILTINS.get(name)?.[0] === "edit";
}

/** What a call would change, given the file's text where that is known. Empty for a call that is no change. */
export function proposedDiff(call: ToolCall, workspace: string, before: string | undefined): ToolCallContent[] {
  const path = changesFile(call) && shownFileOf(call, workspace);
  const [content, old, replacement] = ["content", "old", "new"].map((key) => textOf(call, key));
  if (!path) return [];
  if (content !== undefined) return [{ type: "diff", path, oldText: before ?? null, newText: content }];
  if (!old || replacement === undefined) return [];
  const parts = before?.split(old) ?? [];
  const isExact = parts.length === 2 || (parts.length > 2 && call.args.all === true);
  const [oldText, newText] = isExact ? [before, parts.join(replacement)] : [old, replacement];
  return [{ type: "diff", path, oldText, newText }];
}

function textOf({ args }: ToolCall, key: string): string | undefined {
  const value = args[key];
  try {
    return typeof value === "string" ? textArgument(value, args.escaped === true) : undefined;
  } catch {
    // The tool will refuse it, and say why.
    return undefined;
  }
}
