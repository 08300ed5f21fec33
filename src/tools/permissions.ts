import { relative, sep } from "node:path";
import type { ToolCall } from "../core/calls.js";
import { ToolError } from "../core/errors.js";
import { absolutePath, isInside, resolvePath } from "../workspace/files/paths.js";
import type { Tool, ToolContext } from "./tool.js";

export interface ApprovalRequest {
  readonly tool: string;
  /** The exact command, or the absolute path with links resolved, or else the arguments as JSON. */
  readonly subject: string;
  /** What would be written: removed lines after "-", added lines after "+", and any that stay after a space. */
  readonly change?: string;
  /** Why curb asks, as a sentence. */
  readonly reason: string;
  /** What an "always" may cover: this whole command, or this tool. Absent where each call must be asked for. */
  readonly scope?: "command" | "tool";
}

/** A denial's reason is passed to the model. */
export type Approval = { readonly allow: true } | { readonly allow: false; readonly reason?: string };

export interface Permissions {
  /** Grants commands and ordinary changes inside the workspace. */
  readonly yes: boolean;
  /** Whole shell commands that run unasked. */
  readonly allow: readonly string[];
  readonly ask?: (request: ApprovalRequest) => Promise<Approval>;
}

/** These hold secrets, or decide what runs and what the model is told. */
const PROTECTED_NAMES = [".git", ".env", "AGENTS.md", "harness.config.json"];

/** Returns when the call may run, and throws a `ToolError` when it may not. */
export async function authorize(
  tool: Tool,
  args: ToolCall["args"],
  { yes, allow, ask }: Permissions,
  context: ToolContext,
): Promise<void> {
  const { workspace } = context;
  const { paths = [], command, change, harmless } = (await tool.access?.(args, context)) ?? {};
  if (harmless) return;
  const resolveAll = (): Promise<string[]> => Promise.all(paths.map((path) => resolvePath(workspace, path)));
  const targets = await resolveAll();
  const changes = tool.effects !== "read";
  const outside = targets.some((target) => !isInside(workspace, target));
  const guarded =
    changes && paths.length > 0
      ? await protectedName(workspace, [...targets, ...paths.map((path) => absolutePath(workspace, path))])
      : undefined;

  let reason: string;
  if (outside) reason = "The path is outside the workspace.";
  else if (guarded) reason = `${guarded} is protected.`;
  else if (!changes || yes || allow.some((rule) => rule.trim() === command?.trim())) return;
  else reason = tool.effects === "write" ? "It changes files." : "It can change anything.";

  if (!ask) {
    const next = outside
      ? "Call again with a relative path from the project's file list."
      : "Do not retry. Go on without it, or reply with what you could not do.";
    throw new ToolError(`Refused: ${reason} That needs the user's approval, and nobody can be asked. ${next}`);
  }
  const subject = command ?? (targets.length > 0 ? targets.join(", ") : JSON.stringify(args));
  const scope = outside || guarded ? undefined : command === undefined ? "tool" : "command";
  const approval = await ask({ tool: tool.name, subject, reason, scope, ...(change !== undefined && { change }) });
  if (!approval.allow) {
    throw new ToolError(
      `The user refused this call. Do not retry it.${approval.reason ? ` They said: ${approval.reason}` : ""}`,
    );
  }
  // An answer can take minutes, and it covers only the path that was shown.
  if ((await resolveAll()).some((target, index) => target !== targets[index])) {
    throw new ToolError("Not run: the path changed while the user was asked. Make the call again.");
  }
}

async function protectedName(workspace: string, paths: readonly string[]): Promise<string | undefined> {
  const segments = new Set(paths.flatMap((path) => relative(workspace, path).toLowerCase().split(sep)));
  for (const name of PROTECTED_NAMES) {
    if (segments.has(name.toLowerCase())) return name;
    // Where the workspace's own AGENTS.md is a link, a change to its target is a change to it.
    const target = await resolvePath(workspace, name).catch(() => undefined);
    if (target && paths.some((path) => isInside(target, path))) return name;
  }
  return undefined;
}
