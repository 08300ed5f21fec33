import { basename } from "node:path";
import { ToolError } from "../core/errors.js";
import { unlessAborted } from "../core/interruption.js";
import { clip } from "../core/text.js";
import { displayPath, isInside } from "../workspace/files/paths.js";
import type { Findings, HelperWork } from "../workspace/sandbox/protocol.js";
import type { Confined, Sandbox } from "../workspace/sandbox/sandbox.js";
import { gitWriteOf } from "./guard/committing.js";
import { describeRefusal, type Permissions } from "./permissions.js";
import type { Tool, ToolContext } from "./tool.js";

const MAX_LISTED = 3;
const MAX_NAME_CHARS = 80;
/** A connection that goes past the proxy is not reported. It shows only in an address or a system error's code. */
const ADDRESS = /\b(?:localhost|\d{1,3}(?:\.\d{1,3}){3}):\d|\b[a-z]{2,8}:\/\/|\/dev\/(?:tcp|udp)\//;
const NETWORK_ERROR = /\b(?:ECONNREFUSED|ENETUNREACH|EAI_AGAIN)\b/;
const NO_NETWORK = "It has no network, and reaches only a server that the same command starts.";
const READ_ONLY = "\n[This ran in the sandbox, with all files read-only.]";
const COMMITS =
  "It changes the repository's index and history. It runs in the sandbox, and so do the repository's hooks.";
const ASKS_NEXT_TIME = "It ran read-only. If you repeat it, it runs as an ordinary command.";

interface Outcome {
  readonly ok: boolean;
  readonly output: string;
  /** What the sandbox stopped, as sentences. */
  readonly blocks: readonly string[];
}

/** What a line that only looks is run with. */
export interface Look {
  readonly programs: readonly string[];
  /** Follows its output. */
  readonly remark: string;
  /** It failed, and the sandbox may be why. */
  readonly onHindered: () => void;
}

/** The shell tool, with its commands in the sandbox. One that fails by it may run outside, if the user says so. */
export function sandboxed(shell: Tool, sandbox: Sandbox, ask: Permissions["ask"]): Tool {
  const run: Tool["run"] = async (args, context) => {
    const [subject, { signal }] = [String(args.command), context];
    // With nobody to allow a commit, staging has no use either.
    const writesGit =
      ask && !args.background && !context.check ? await gitWriteOf(subject, context.workspace) : undefined;
    if (ask && writesGit === "commit") {
      const approval = await unlessAborted(ask({ tool: shell.name, subject, reason: COMMITS }), signal);
      if (!approval.allow) throw new ToolError(describeRefusal(approval));
    }
    const { ok, output, blocks } = await runConfined(shell, args, context, sandbox, { readOnly: false, writesGit });
    if (ok) return output + remark(blocks);
    if (blocks.length === 0 || signal.aborted) throw new ToolError(output);
    // The user was told that the hooks stay in the sandbox.
    if (writesGit === "commit") throw new ToolError(output + remark(blocks));
    if (!ask) throw new ToolError(output + remark([...blocks, "Do not retry. Go on without it."]));
    const reason = `The sandbox blocked this command. ${blocks.join(" ")} If allowed, it runs again outside the sandbox.`;
    const approval = await unlessAborted(ask({ tool: shell.name, subject, reason }), signal);
    if (approval.allow) return shell.run(args, context);
    throw new ToolError(output + remark([...blocks, describeRefusal(approval)]));
  };
  return {
    ...shell,
    run,
    access: async (args, context) => ({ ...(await shell.access?.(args, context)), sandboxed: true }),
  };
}

/** The shell tool, with nothing but `$TMPDIR` writable. */
export function readOnly(shell: Tool, sandbox: Sandbox): Tool {
  const run: Tool["run"] = async (args, context) => {
    const { ok, output, blocks } = await runConfined(shell, args, context, sandbox, { readOnly: true });
    if (ok) return output + remark(blocks);
    throw new ToolError(output + remark(blocks) + READ_ONLY);
  };
  return { ...shell, effects: "read", run };
}

/** The same for a line that only looks, which also sees nothing of the user's outside the workspace. */
export function looking(shell: Tool, sandbox: Sandbox, look: Look): Tool {
  const run: Tool["run"] = async (args, context) => {
    const limits = { readOnly: true, looksWith: look.programs };
    const { ok, output, blocks } = await runConfined(shell, args, context, sandbox, limits);
    if (ok) return output + look.remark + remark(blocks);
    if (blocks.length === 0) throw new ToolError(output);
    look.onHindered();
    throw new ToolError(output + remark([...blocks, ASKS_NEXT_TIME]));
  };
  return { ...shell, effects: "read", run };
}

function remark(sentences: readonly string[]): string {
  return sentences.length > 0 ? `\n[Blocked by the sandbox. ${sentences.join(" ")}]` : "";
}

async function runConfined(
  shell: Tool,
  args: Parameters<Tool["run"]>[0],
  context: ToolContext,
  sandbox: Sandbox,
  limits: Pick<HelperWork, "readOnly" | "looksWith" | "writesGit">,
): Promise<Outcome> {
  const command = String(args.command);
  let confined: Confined | undefined;
  const confine = async (script: string): Promise<string> => {
    const { PATH, LD_LIBRARY_PATH } = context.env;
    confined = await sandbox.confine({ command, script, searchPaths: { PATH, LD_LIBRARY_PATH }, ...limits });
    return confined.line;
  };
  let [ok, output, findings]: [boolean, string, Findings | undefined] = [true, "", undefined];
  try {
    output = await shell.run(args, { ...context, env: sandbox.outerEnvironment(context.env), confine });
  } catch (error) {
    if (!(error instanceof ToolError)) throw error;
    [ok, output] = [false, error.message];
  } finally {
    findings = await confined?.finish();
  }
  if (!findings) return { ok, output, blocks: [] };

  // Programs try to write caches and locks in passing, and say nothing when they can't.
  const writes = findings.writes.filter((path) => output.includes(basename(path)) || command.includes(basename(path)));
  // A hidden folder takes writes and forgets them, and a planted file was written. Both must count as failures.
  ok &&= findings.planted.length === 0 && !writes.some((path) => findings.hidden.some((at) => isInside(at, path)));
  const offline = !ok && !limits.looksWith && (ADDRESS.test(command) || NETWORK_ERROR.test(output));
  return { ok, output, blocks: describeBlocks({ ...findings, writes }, offline, context.workspace, sandbox) };
}

function describeBlocks(
  { writes, named, hosts, planted }: Findings,
  offline: boolean,
  workspace: string,
  sandbox: Sandbox,
): string[] {
  const list = (names: readonly string[]): string =>
    names
      .slice(0, MAX_LISTED)
      .map((name) => clip(name, MAX_NAME_CHARS))
      .join(", ") + (names.length > MAX_LISTED ? " and more" : "");
  const paths = (all: readonly string[]): string => list(all.map((path) => displayPath(workspace, path)));
  const inside = writes.filter((path) => sandbox.opens(path));
  const outside = writes.filter((path) => !sandbox.opens(path));
  return [
    outside.length > 0 && `It can't write ${paths(outside)}: only the workspace and $TMPDIR are writable.`,
    inside.length > 0 && `It can't change ${paths(inside)}, which is protected.`,
    ...planted.map(
      ({ path, movedTo }) => `It can't create ${paths([path])}, which is protected and was moved to ${movedTo}.`,
    ),
    named.length > 0 && `It can't read ${paths(named)}: secrets and curb's own state are hidden.`,
    hosts.length > 0 ? `It can't reach ${list(hosts)}, which is not an allowed host.` : offline && NO_NETWORK,
  ].filter((sentence) => sentence !== false);
}
