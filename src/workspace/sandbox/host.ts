import { execFile } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, realpathSync, rmSync } from "node:fs";
import { createRequire } from "node:module";
import { isIP } from "node:net";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import { promisify } from "node:util";
import { getDefaultWritePaths, SandboxManager, type SandboxRuntimeConfig } from "@anthropic-ai/sandbox-runtime";
import { rgPath } from "@vscode/ripgrep";
import { isInside } from "../files/paths.js";
import { IndexMask } from "./git-index.js";
import { noteUnguardable, removePlanted, type Unguardable } from "./planted.js";
import { type Guarded, Policy } from "./policy.js";
import type { Findings, HostCalls, SandboxOptions, Work } from "./protocol.js";
import { innerScript, outerScript } from "./scripts.js";

type Filesystem = SandboxRuntimeConfig["filesystem"];

const INSTALL =
  process.platform === "linux" ? ' Install bubblewrap and socat, as with "apt-get install bubblewrap socat".' : "";
const NAMESPACES =
  " It needs bubblewrap with user namespaces: on Ubuntu 24.04, set the sysctl kernel.apparmor_restrict_unprivileged_userns to 0.";
/** The library takes a path with one of these for a pattern. On Linux it drops such a rule about writing. */
const PATTERN_CHARS = /[*?[\]]/g;
const OWN_COMMAND_MS = 30_000;
/** curb runs these outside the sandbox, and a workspace may hold curb's own installation. */
const PROGRAMS = [
  dirname(createRequire(import.meta.url).resolve("@anthropic-ai/sandbox-runtime/package.json")),
  rgPath,
];

/** Runs the sandbox library for one workspace, in a process of its own. */
export class Host implements HostCalls {
  readonly #root = realpathSync(mkdtempSync(join(tmpdir(), "curb-sandbox-")));
  readonly #temporary = join(this.#root, "tmp");
  /** Commands can't write here. */
  readonly #own = join(this.#root, "own");
  readonly #running = new Map<string, Guarded & { readonly unguardable: Unguardable }>();
  readonly #indexMask = new IndexMask(this.#own, (line) => this.#run(line, [this.#own]));
  #options!: SandboxOptions;
  #policy!: Policy;

  async start(options: SandboxOptions): Promise<void> {
    const { workspace, folders, hosts } = options;
    if (!["linux", "darwin"].includes(process.platform))
      throw new Error("it needs Linux or macOS. On Windows, use WSL 2.");
    const odd = [workspace, ...folders, this.#root].find(isPattern);
    if (odd) throw new Error(`it can't guard ${odd}, whose path holds one of * ? [ ]. Rename that folder.`);
    this.#options = options;
    this.#policy = new Policy(options);
    for (const folder of [this.#temporary, this.#own]) mkdirSync(folder);
    // The library's placeholders go to the working folder, and its sockets to the temporary one.
    process.chdir(this.#own);
    process.env.TMPDIR = this.#own;

    // It would only search that empty folder, before each command.
    const ripgrep = { command: "true" };
    // Its one warning is that Unix sockets, such as Docker's, would stay open.
    const { errors, warnings } = await SandboxManager.checkDependenciesAsync(ripgrep);
    if (errors.length > 0) throw new Error(`${errors.join(", ")}.${INSTALL}`);
    if (warnings.length > 0) throw new Error(`${warnings.join(", ")}. It needs an x64 or arm64 processor.`);
    // These lists only decide which writes are reported. Each command gets its own.
    const { readOnly, hidden } = await this.#policy.guardedFrom("", this.#temporary);
    const allowWrite = [workspace, ...folders, this.#temporary, "/dev", "/proc"];
    const filesystem = { allowWrite, denyWrite: [...readOnly, ...hidden], denyRead: [] };
    const network = { allowedDomains: [...hosts], deniedDomains: [] };
    await SandboxManager.initialize({ network, filesystem, ripgrep }, undefined, true);
    await this.#run("true", []).catch((error: { stderr?: string; message: string }) => {
      const cause = (error.stderr ?? error.message).trim().split("\n")[0] || "a trial command failed";
      throw new Error(`${cause}.${process.platform === "linux" ? NAMESPACES : ""}`);
    });
  }

  async wrap(key: string, { command, script, searchPaths, readOnly }: Work): Promise<string> {
    const { workspace, folders } = this.#options;
    const guarded = await this.#policy.guardedFrom(command, this.#temporary);
    const prefix = await this.#indexMask.prefix(guarded.hidden.filter((path) => isInside(workspace, path)));
    const wrapped = await this.#wrap(key, this.#filesystem(readOnly ? [] : [workspace, ...folders], guarded));
    const mounts = [...guarded.hidden, ...guarded.readOnly];
    const exposed = this.#policy.places.filter((place) => !mounts.some((mount) => isInside(mount, dirname(place))));
    this.#running.set(key, { ...guarded, unguardable: noteUnguardable(readOnly ? [] : exposed) });
    return outerScript(script, prefix + wrapped, searchPaths);
  }

  async finish(key: string): Promise<Findings> {
    const { hidden = [], named = [], unguardable = new Map() } = this.#running.get(key) ?? {};
    this.#running.delete(key);
    SandboxManager.cleanupAfterCommand();
    const planted = removePlanted(unguardable, this.#options.setAside);
    // Lets the last reports arrive.
    await nextTurn();
    const lines = SandboxManager.getSandboxViolationStore()
      .getViolationsForCommand(key)
      .map(({ line }) => line);
    const hosts = lines.flatMap((line) => / network-outbound ([^/\s]\S*)/.exec(line)?.[1] ?? []);
    const writes = lines.flatMap((line) => {
      const [, call = "", path] = /(\S+) (\/.*)$/.exec(line) ?? [];
      // `mkdir -p` tries every folder on its way.
      return !path || call.includes("read") || (call.startsWith("mkdir") && existsSync(path)) ? [] : [path];
    });
    return { writes: [...new Set(writes)], hosts: [...new Set(hosts)], named, hidden, planted };
  }

  async close(): Promise<void> {
    try {
      for (const { unguardable } of this.#running.values()) removePlanted(unguardable, this.#options.setAside);
    } finally {
      await SandboxManager.reset();
      rmSync(this.#root, { recursive: true, force: true, maxRetries: 3 });
    }
  }

  #filesystem(folders: readonly string[], { hidden, readOnly }: Omit<Guarded, "named">): Filesystem {
    const allowWrite = [...folders, this.#temporary];
    // The library opens a few folders for another program's sake. Only on macOS could a command create one.
    const isOpen = (path: string): boolean => process.platform === "darwin" || existsSync(path);
    const unwanted = getDefaultWritePaths().filter((path) => !path.startsWith("/dev/") && isOpen(path));
    const others = [...unwanted, ...PROGRAMS, this.#own].filter((path) => !allowWrite.some((at) => isInside(path, at)));
    return {
      allowWrite,
      denyWrite: [...readOnly, ...others, ...hidden].filter((path) => !isPattern(path)),
      // What can't be made read-only is hidden. A "?" matches the character that it replaces.
      denyRead: [...hidden, ...readOnly.filter(isPattern)].map((path) => path.replace(PATTERN_CHARS, "?")),
    };
  }

  #wrap(key: string, filesystem: Filesystem): Promise<string> {
    const { hosts } = this.#options;
    const variables = {
      TMPDIR: this.#temporary,
      npm_config_cache: join(this.#temporary, "npm"),
      npm_config_update_notifier: "false",
      GOCACHE: join(this.#temporary, "go"),
      // The library sends local and private addresses past the proxy, which is the only way out.
      ...(hosts.some(isAddress) && { NO_PROXY: "", no_proxy: "" }),
    };
    const script = innerScript(variables, hosts.length > 0);
    return SandboxManager.wrapWithSandbox(script, "/bin/bash", { filesystem }, undefined, { commandId: key });
  }

  /** Runs a line of curb's own, and returns its output. */
  async #run(line: string, folders: readonly string[]): Promise<string> {
    const wrapped = await this.#wrap("own", this.#filesystem(folders, { hidden: [], readOnly: [] }));
    try {
      const script = outerScript(line, wrapped);
      const options = { cwd: this.#options.workspace, timeout: OWN_COMMAND_MS };
      return (await promisify(execFile)("/bin/bash", ["--norc", "-c", script], options)).stdout;
    } finally {
      SandboxManager.cleanupAfterCommand();
    }
  }
}

function isPattern(path: string): boolean {
  return path.search(PATTERN_CHARS) >= 0;
}

function isAddress(host: string): boolean {
  const name = host.replace(/:\d+$/, "").replace(/^\[|\]$/g, "");
  return name === "localhost" || isIP(name) !== 0;
}
