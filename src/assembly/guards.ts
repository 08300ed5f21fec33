import { existsSync, mkdirSync, realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import { Mutex } from "async-mutex";
import { importedDocuments } from "../coding/instructions/instructions.js";
import { ownPaths, type StatePaths, statePaths } from "../config/paths.js";
import type { Config } from "../config/schema.js";
import { CurbError } from "../core/errors.js";
import { ShellGuard } from "../tools/guard/shell-guard.js";
import { deniedPlaces } from "../tools/permission-rules.js";
import type { Permissions } from "../tools/permissions.js";
import { absolutePath, isInside } from "../workspace/files/paths.js";
import type { SandboxOptions } from "../workspace/sandbox/protocol.js";
import { Sandbox } from "../workspace/sandbox/sandbox.js";
import { Sandboxes } from "../workspace/sandbox/sandboxes.js";
import { type Secrets, secretFilter } from "../workspace/secrets/filter.js";
import { CREDENTIAL_PATHS } from "../workspace/secrets.js";
import type { Start } from "./resume.js";

interface Guarded extends Pick<Start, "config" | "configFile" | "hidden" | "paths"> {
  /** The top of the workspace's repository, if it is in one. */
  readonly repository?: string;
}

/** `ask` gets one question at a time, since subagents that run together must not put two on the screen at once. */
export function permissionsFor(start: Guarded, ask: Permissions["ask"], guard?: ShellGuard): Permissions {
  const { yes = false, permissions, sandbox } = start.config;
  const question = new Mutex();
  return {
    yes,
    allow: permissions?.allow ?? [],
    rules: permissions?.rules,
    sandboxHosts: sandbox === true ? [] : sandbox ? (sandbox.hosts ?? []) : undefined,
    get sandboxed() {
      return guard ? guard.mode === "sandbox" : Boolean(sandbox);
    },
    get acceptsEdits() {
      return guard?.mode === "accept-edits";
    },
    state: stateOf(start),
    repository: start.repository,
    importsAround: (paths) => importsAround(start, paths),
    ask: ask && ((request) => question.runExclusive(() => ask(request))),
  };
}

export function secretsFor(start: Guarded & Pick<Start, "home">): Secrets {
  const { config, configFile, repository, home, paths = statePaths(process.env) } = start;
  const values = config.apiKey === undefined ? [] : [config.apiKey];
  const secrets = secretFilter({ workspace: config.cwd, repository, values, keyFile: maskKeyFile(paths) });
  const logins = home === undefined ? [] : CREDENTIAL_PATHS.map((path) => join(home, path));
  secrets.watch([paths.userConfig, ...(configFile === undefined ? [] : [configFile]), ...logins]);
  return secrets;
}

/** Throws for a sandbox that the settings ask for, and that can't start. */
export async function startGuard(start: Guarded, warn: (message: string) => void): Promise<ShellGuard> {
  const { sandbox, yes = false } = start.config;
  const imported = await importsAround(start, []);
  const sandboxes = new Sandboxes(() => sandboxOptions(start, imported));
  if (sandbox) await sandboxes.working();
  return new ShellGuard({ sandboxes, alwaysConfined: Boolean(sandbox), yes, warn });
}

/** Undefined where the settings ask for none. */
export async function startSandbox(start: Guarded): Promise<Sandbox | undefined> {
  return start.config.sandbox ? Sandbox.start(sandboxOptions(start)) : undefined;
}

function importsAround({ config: { cwd }, repository = cwd }: Guarded, paths: readonly string[]): Promise<string[]> {
  return importedDocuments(repository, [cwd, ...paths.map(dirname)]);
}

function sandboxOptions(start: Guarded, imported: readonly string[] = []): SandboxOptions {
  const { cwd: workspace, sandbox, permissions } = start.config;
  const { folders = [], hosts = [], variables = [] } = typeof sandbox === "object" ? sandbox : {};
  const { paths = statePaths(process.env) } = start;
  const writable = folders.map((folder) => requireFolder(absolutePath(workspace, folder)));
  // Only what exists can be guarded.
  const exposed = paths.folders.filter((folder) => [workspace, ...writable].some((at) => isInside(at, folder)));
  for (const folder of exposed) mkdirSync(folder, { recursive: true, mode: 0o700 });
  return {
    workspace,
    repository: start.repository,
    folders: writable,
    hosts,
    variables,
    state: stateOf(start),
    readOnly: [...deniedPlaces(workspace, permissions?.rules ?? []), ...imported],
    setAside: paths.blocked,
  };
}

/** Throws now what an agent would throw later, for a sandbox that can't start. */
export async function requireSandbox(config: Config): Promise<void> {
  await (await startSandbox({ config }))?.close();
}

/** A file that the user named needs no trust, so whoever can change it can grant anything. */
function stateOf({ configFile, hidden = [], paths = statePaths(process.env) }: Guarded): string[] {
  return [...ownPaths(paths), maskKeyFile(paths), ...hidden, ...(configFile === undefined ? [] : [configFile])];
}

function requireFolder(path: string): string {
  if (existsSync(path)) return realpathSync(path);
  throw new CurbError(
    `The sandbox can't start: its folder ${path} does not exist. Create it, or take it out of the config.`,
  );
}

function maskKeyFile({ sessions }: StatePaths): string {
  return join(dirname(sessions), "mask.key");
}
