import { basename } from "node:path";
import { ToolError } from "../core/errors.js";
import { unlessAborted } from "../core/interruption.js";
import { clip } from "../core/text.js";
import { displayPath, isInside } from "../workspace/files/paths.js";
import type { Findings } from "../workspace/sandbox/protocol.js";
import type { Confined, Sandbox } from "../workspace/sandbox/sandbox.js";
import { describeRefusal, type Permissions } from "./permissions.js";
import type { Tool, ToolContext } from "./tool.js";

const MAX_LISTED = 3;
const MAX_NAME_CHARS = 80;
/** A connection that goes past the proxy is not reported. It shows only in an address or a system error's code. */
const ADDRESS = /\b(?:localhost|\d{1,3}(?:\.\d{1,3}){3}):\d|\b[a-z]{2,8}:\/\/|\/dev\/(?:tcp|udp)\//;
const NETWORK_ERROR = /\b(?:ECONNREFUSED|ENETUNREACH|EAI_AGAIN)\b/;
const NO_NETWORK = "It has no network, and reaches only a server that the same command starts.";
const READ_ONLY = "\n[This ran in the sandbox, with all files read-only.]";

interface Outcome {
  readonly ok: boolean;
  readonly output: string;
  /** What the sandbox stopped, as sentences. */
  readonly blocks: readonly string[];
}

/** The shell tool, with its commands in the sandbox. One that fails by it may run outside, if the user says so. */
export function sandboxed(shell: Tool, sandbox: Sandbox, ask: Permissions["ask"]): Tool {
  const runReadOnly: Tool["run"] = async (args, context) => {
    const { ok, output, blocks } = await runConfined(shell, args, context, sandbox, true);
    if (ok) return output + remark(blocks);
    throw new ToolError(output + remark(blocks) + READ_ONLY);
  };
  const run: Tool["run"] = async (args, context) => {
    const { ok, output, blocks } = await runConfined(shell, args, context, sandbox, false);
    if (ok) return output + remark(blocks);
    if (blocks.length === 0 || context.signal.aborted) throw new ToolError(output);
    if (!ask) throw new ToolError(output + remark([...blocks, "Do not retry. Go on without it."]));
    const reason = `The sandbox blocked this command. ${blocks.join(" ")} If allowed, it runs again outside the sandbox.`;
    const request = { tool: shell.name, subject: String(args.command), reason };
    const approval = await unlessAborted(ask(request), context.signal);
    if (approval.allow) return shell.run(args, context);
    throw new ToolError(output + remark([...blocks, describeRefusal(approval)]));
  };
  return { ...shell, sandboxed: true, run, readOnlyForm: { ...shell, effects: "read", run: runReadOnly } };
}

function remark(sentences: readonly string[]): string {
  return sentences.length > 0 ? `\n[Blocked by the sandbox. ${sentences.join(" ")}]` : "";
}

async function runConfined(
  shell: Tool,
  args: Parameters<Tool["run"]>[0],
  context: ToolContext,
  sandbox: Sandbox,
  readOnly: boolean,
): Promise<Outcome> {
  const command = String(args.command);
  let confined: Confined | undefined;
  const confine = async (script: string): Promise<string> => {
    const { PATH, LD_LIBRARY_PATH } = context.env;
    confined = await sandbox.confine({ command, script, searchPaths: { PATH, LD_LIBRARY_PATH }, readOnly });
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
  const offline = !ok && (ADDRESS.test(command) || NETWORK_ERROR.test(output));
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
