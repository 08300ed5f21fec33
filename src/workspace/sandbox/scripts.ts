import { quoted } from "../process/quote.js";

type Variables = Readonly<Record<string, string | undefined>>;

const ON_LINUX = process.platform === "linux";

/**
 * On Linux, all that a command started ends with the sandbox's first shell, so that stays while any other process does.
 * `kill -0 -1` sees only the sandbox.
 */
const STAY_FOR_JOBS = "while kill -0 -1 2>/dev/null; do sleep 0.2; done";

/** The library starts its relay to the proxy beside the command, and doesn't wait for it to listen. */
const AWAIT_RELAY = `for _ in {1..200}; do (: <"/dev/tcp/127.0.0.1/\${HTTP_PROXY##*:}") 2>/dev/null && break; sleep 0.01; done`;

/** What runs inside. The command comes in a variable, since each level of quoting could multiply its length. */
export function innerScript(variables: Variables, usesProxy: boolean, keepsJobs: boolean): string {
  return [
    ...(usesProxy && ON_LINUX ? [AWAIT_RELAY] : []),
    ...exportsOf(variables),
    "export -n SANDBOXED_COMMAND",
    '/bin/bash -c -- "$SANDBOXED_COMMAND"',
    "code=$?",
    ...(ON_LINUX && keepsJobs ? [STAY_FOR_JOBS] : []),
    "exit $code",
  ].join("\n");
}

/** What curb runs. `wrapped` is the library's line, and `variables` are set only once it has confined the command. */
export function outerScript(command: string, wrapped: string, variables: Variables = {}): string {
  return `export SANDBOXED_COMMAND=${quoted([...exportsOf(variables), command].join("; "))}\nexec ${wrapped}`;
}

/** A file that a command finds in the place of another. */
export interface Overlay {
  readonly path: string;
  readonly standIn: string;
}

/** What goes before the library's line. It works on Linux only. */
export function overlayPrefix(overlays: readonly Overlay[]): string {
  const mounts = overlays.map(({ path, standIn }) => `--ro-bind ${quoted(standIn)} ${quoted(path)}`);
  return mounts.length > 0 ? `bwrap --die-with-parent --unshare-user --dev-bind / / ${mounts.join(" ")} -- ` : "";
}

function exportsOf(variables: Variables): string[] {
  return Object.entries(variables).flatMap(([name, value]) =>
    value === undefined ? [] : `export ${name}=${quoted(value)}`,
  );
}
