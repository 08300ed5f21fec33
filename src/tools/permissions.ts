import type { ToolCall } from "../core/calls.js";
import { ToolError } from "../core/errors.js";
import { absolutePath, displayPath, isInside, resolvePath } from "../workspace/files/paths.js";
import { statIfPresent } from "../workspace/files/text-file.js";
import { placeOf, protectionOf } from "../workspace/protected.js";
import { masksIn } from "../workspace/secrets/masks.js";
import { isSecret } from "../workspace/secrets.js";
import { fitsHost, hostAndPort } from "./fetching/hosts.js";
import { prefixOf, type Rule, type Ruling, ruleOnCommand, ruleOnEdit } from "./permission-rules.js";
import type { Site, Tool, ToolContext } from "./tool.js";

export interface ApprovalRequest {
  readonly tool: string;
  /** The exact command, or the absolute path with links resolved, or else the arguments as JSON. */
  readonly subject: string;
  /** What would be written: removed lines after "-", added lines after "+", and any that stay after a space. */
  readonly change?: string;
  /** Why curb asks, as a sentence. */
  readonly reason: string;
  /** What an "always" may cover: this whole command, this host, reads in the repository, or this tool. Absent where each call must be asked for. */
  readonly scope?: "command" | "host" | "repository" | "tool";
  /** With its port, for a request to a site. */
  readonly host?: string;
  /** A pattern for `permissions.rules` that covers this command and others like it, such as `npm test *`. */
  readonly prefix?: string;
  /** It is an ordinary change to a file in the workspace. One "always" covers all such, whichever tool makes them. */
  readonly edits?: true;
}

/** A denial's reason is passed to the model. */
export type Approval = { readonly allow: true } | { readonly allow: false; readonly reason?: string };

export interface Permissions {
  /** Grants commands and ordinary changes inside the workspace. */
  readonly yes: boolean;
  /** Whole shell commands that run unasked. */
  readonly allow: readonly string[];
  readonly rules?: readonly Rule[];
  /** Grants ordinary changes inside the workspace, and the commands of tools that run them in the sandbox. */
  readonly sandboxed?: boolean;
  /** Grants ordinary changes inside the workspace. */
  readonly acceptsEdits?: boolean;
  /** The hosts that commands may reach, where the settings ask for the sandbox. */
  readonly sandboxHosts?: readonly string[];
  /** curb's own files and folders. */
  readonly state?: readonly string[];
  /** The top of the workspace's repository, if it is in one. */
  readonly repository?: string;
  /** The files that are protected because the instructions for the workspace, or for these paths, import them. */
  readonly importsAround?: (paths: readonly string[]) => Promise<readonly string[]>;
  readonly ask?: (request: ApprovalRequest) => Promise<Approval>;
}

interface Paths {
  /** Absolute, as the model wrote them. */
  readonly written: readonly string[];
  /** With links resolved. */
  readonly targets: readonly string[];
}

export interface Grant {
  /** The user was told that the call shows secrets, and allowed it. */
  readonly reveals: boolean;
}

const GO_ON = "Do not retry. Go on without it, or reply with what you could not do.";

/** Returns when the call may run, and throws a `ToolError` when it may not. */
export async function authorize(
  tool: Tool,
  args: ToolCall["args"],
  permissions: Permissions,
  context: ToolContext,
): Promise<Grant> {
  const { workspace } = context;
  const { ask, rules = [] } = permissions;
  const {
    paths = [],
    command,
    change,
    harmless,
    reveals,
    unmasks,
    sandboxed,
    site,
  } = (await tool.access?.(args, context)) ?? {};
  if (site) await authorizeSite(tool.name, site, permissions);
  if (harmless || site) return { reveals: false };
  const resolveAll = (): Promise<string[]> => Promise.all(paths.map((path) => resolvePath(workspace, path)));
  const targets = await resolveAll();
  const touched = { written: paths.map((path) => absolutePath(workspace, path)), targets };
  const changes = tool.effects !== "read";
  if (changes && !unmasks) refuseMasks(args);

  const rulings = [
    ...(command === undefined ? [] : [await ruleOnCommand(command, rules)]),
    ...(changes && paths.length > 0 ? [await ruleOnEdit(workspace, touched, rules)] : []),
  ];
  const denial = rulings.find((ruling) => ruling?.type === "deny");
  if (denial?.type === "deny") throw new ToolError(`Refused: the user's rule "${denial.rule}" denies this. ${GO_ON}`);

  const outside = targets.some((target) => !isInside(workspace, target));
  const secrecy = (await secrecyOf(touched, workspace)) ?? (reveals ? "It shows the model secret values." : undefined);
  const guard = outside
    ? ["The path is outside the workspace.", secrecy].filter(Boolean).join(" ")
    : (secrecy ?? (await guardOn(touched, changes, workspace, permissions)) ?? doubtOf(rulings));
  // Any other tool may do more than what it declares.
  const isEdit = tool.effects === "write" && paths.length > 0 && command === undefined;
  if (!guard && (!changes || isGranted({ command, isEdit, sandboxed, rulings }, permissions)))
    return { reveals: false };

  const reason = guard ?? (tool.effects === "write" ? "It changes files." : "It can change anything.");
  if (!ask) {
    const next = outside ? "Call again with a relative path from the project's file list." : GO_ON;
    throw new ToolError(`Refused: ${reason} That needs the user's approval, and nobody can be asked. ${next}`);
  }
  const subject = command ?? (targets.length > 0 ? targets.join(", ") : JSON.stringify(args));
  const readsBeside =
    outside && !changes && !secrecy && command === undefined && (await areOrdinary(targets, workspace, permissions));
  const scope = readsBeside ? "repository" : guard ? undefined : command === undefined ? "tool" : "command";
  const prefix = scope === "command" ? await prefixOf(subject) : undefined;
  const optional = {
    ...(change !== undefined && { change }),
    ...(prefix && { prefix }),
    ...(scope && isEdit && { edits: true as const }),
  };
  const approval = await ask({ tool: tool.name, subject, reason, scope, ...optional });
  if (!approval.allow) throw new ToolError(describeRefusal(approval));
  // An answer can take minutes, and it covers only the path that was shown.
  if ((await resolveAll()).some((target, index) => target !== targets[index])) {
    throw new ToolError("Not run: the path changed while the user was asked. Make the call again.");
  }
  if (secrecy) context.secrets.watch(targets.filter(isSecret));
  return { reveals: !changes && secrecy !== undefined };
}

/** Returns when a request may go to the site, and throws a `ToolError` when it may not. */
export async function authorizeSite(tool: string, { url, isPrivate }: Site, permissions: Permissions): Promise<void> {
  const { yes, rules = [], sandboxed, sandboxHosts, ask } = permissions;
  const fitting = rules.filter(({ host }) => host !== undefined && fitsHost(host, url));
  const denial = fitting.find(({ action }) => action === "deny");
  if (denial) throw new ToolError(`Refused: the user's rule "${denial.host}" denies ${url.host}. ${GO_ON}`);
  if (fitting.length > 0 || sandboxHosts?.some((host) => fitsHost(host, url))) return;
  if (yes && !isPrivate && !sandboxed && !sandboxHosts) return;

  const reason = `It sends a request to ${url.host}${isPrivate ? ", which is on this machine or a private network" : ""}.`;
  if (!ask) throw new ToolError(`Refused: ${reason} That needs the user's approval, and nobody can be asked. ${GO_ON}`);
  const approval = await ask({ tool, subject: url.href, reason, scope: "host", host: hostAndPort(url) });
  if (!approval.allow) throw new ToolError(describeRefusal(approval));
}

/** A command or another program's tool would write the mask itself where the value belongs. */
function refuseMasks(args: ToolCall["args"]): void {
  // A command may have escaped the brackets.
  const [mask] = masksIn(JSON.stringify(args).replaceAll("\\", ""));
  if (!mask) return;
  throw new ToolError(
    `Not run: ${mask} only stands for a secret value. Use the variable or file that holds the value. To change that file, use edit.`,
  );
}

async function secrecyOf({ written, targets }: Paths, workspace: string): Promise<string | undefined> {
  for (const path of [...written, ...targets]) {
    const isFolder = isSecret(path) && (await statIfPresent(path))?.isDirectory();
    if (isSecret(isFolder ? `${path}/` : path))
      return `${displayPath(workspace, path)} is protected: it may hold secrets.`;
  }
  return undefined;
}

export function describeRefusal({ reason }: { readonly reason?: string }): string {
  return `The user refused this call. Do not retry it.${reason ? ` They said: ${reason}` : ""}`;
}

/** Why nothing but the user's answer can grant these paths. */
async function guardOn(
  { written, targets }: Paths,
  changes: boolean,
  workspace: string,
  { state = [], importsAround }: Permissions,
): Promise<string | undefined> {
  if (targets.length === 0) return undefined;
  const paths = [...written, ...targets];
  const own = await placeOf(workspace, state, targets);
  if (own) return `${displayPath(workspace, own)} is protected: it is curb's own state.`;
  if (!changes) return undefined;
  const name = await protectionOf(workspace, paths);
  if (name) return `${name} is protected.`;
  const imported = await placeOf(workspace, (await importsAround?.(targets)) ?? [], targets);
  return imported && `${displayPath(workspace, imported)} is protected: the project's instructions import it.`;
}

/** Whether the paths could be read unasked, had curb been started at the top of the repository. */
async function areOrdinary(
  targets: readonly string[],
  workspace: string,
  { repository, state = [] }: Permissions,
): Promise<boolean> {
  if (repository === undefined || !targets.every((target) => isInside(repository, target))) return false;
  return (await placeOf(workspace, state, targets)) === undefined;
}

function doubtOf(rulings: readonly Ruling[]): string | undefined {
  const doubt = rulings.find((ruling) => ruling?.type === "unsure");
  return doubt?.type === "unsure" ? `It may run what the user's rule "${doubt.rule}" denies.` : undefined;
}

function isGranted(
  call: { command?: string; isEdit: boolean; sandboxed?: boolean; rulings: readonly Ruling[] },
  { yes, allow, sandboxed, acceptsEdits }: Permissions,
): boolean {
  const { command, isEdit, rulings } = call;
  if (yes || allow.some((rule) => rule.trim() === command?.trim())) return true;
  if (isEdit ? sandboxed || acceptsEdits : sandboxed && call.sandboxed) return true;
  return (isEdit || command !== undefined) && rulings.every((ruling) => ruling?.type === "allow");
}
