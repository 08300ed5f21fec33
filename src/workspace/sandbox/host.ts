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
import { cacheVariables } from "./caches.js";
import { IndexMask } from "./git-index.js";
import { closedPlaces, markingLines, writingGitFunction } from "./open-git.js";
import { noteUnguardable, removePlanted, type Unguardable } from "./planted.js";
import { type Guarded, Policy } from "./policy.js";
import type { Findings, HelperWork, HostCalls, SandboxOptions } from "./protocol.js";
import { type Repository, repositoryOf } from "./repository.js";
import { innerScript, type Overlay, outerScript, overlayPrefix } from "./scripts.js";
import { View } from "./view.js";

type Filesystem = SandboxRuntimeConfig["filesystem"];

const INSTALL =
  process.platform === "linux" ? ' Install bubblewrap and socat, as with "apt-get install bubblewrap socat".' : "";
const NAMESPACES =
  " It needs bubblewrap with user namespaces: on Ubuntu 24.04, set the sysctl kernel.apparmor_restrict_unprivileged_userns to 0.";
/** The library takes a path with one of these for a pattern. On Linux it drops such a rule about writing. */
const PATTERN_CHARS = /[*?[\]]/g;
const OWN_COMMAND_MS = 30_000;
const LIBRARY = dirname(createRequire(import.meta.url).resolve("@anthropic-ai/sandbox-runtime/package.json"));
/** curb runs these outside the sandbox, and a workspace may hold curb's own installation. */
const PROGRAMS = [LIBRARY, rgPath];
/** The library spares the kernel's folders when it hides the root. */
const EVERYTHING = ["/", "/sys"];

/** A command that is under way. */
interface Running extends Guarded {
  readonly unguardable: Unguardable;
  /** git's folders, where it may write them. */
  readonly opened?: readonly string[];
  readonly cleanUp?: () => Promise<unknown>;
}

/** Runs the sandbox library for one workspace, in a process of its own. */
export class Host implements HostCalls {
  readonly #root = realpathSync(mkdtempSync(join(tmpdir(), "curb-sandbox-")));
  readonly #temporary = join(this.#root, "tmp");
  /** Commands can't write here. */
  readonly #own = join(this.#root, "own");
  readonly #running = new Map<string, Running>();
  readonly #indexMask = new IndexMask(this.#own);
  #options!: SandboxOptions;
  #policy!: Policy;
  #view!: View;
  #caches: Record<string, string> = {};

  async start(options: SandboxOptions): Promise<void> {
    const { workspace, folders, hosts } = options;
    if (!["linux", "darwin"].includes(process.platform))
      throw new Error("it needs Linux or macOS. On Windows, use WSL 2.");
    const odd = [workspace, ...folders, this.#root].find(isPattern);
    if (odd) throw new Error(`it can't guard ${odd}, whose path holds one of * ? [ ]. Rename that folder.`);
    this.#options = options;
    this.#policy = new Policy(options);
    for (const folder of [this.#temporary, this.#own]) mkdirSync(folder);
    this.#view = new View(workspace, this.#own);
    this.#caches = cacheVariables(this.#temporary, [workspace, ...folders]);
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
    // This trial also reads what the first command would have to wait for.
    const visible = await this.#view.paths(["git"], undefined);
    await this.#run("true", this.#filesystem([], { hidden: [], readOnly: [] }, visible)).catch(
      (error: { stderr?: string; message: string }) => {
        const cause = (error.stderr ?? error.message).trim().split("\n")[0] || "a trial command failed";
        throw new Error(`${cause}.${process.platform === "linux" ? NAMESPACES : ""}`);
      },
    );
  }

  async wrap(key: string, work: HelperWork): Promise<string> {
    const { command, script, searchPaths, readOnly, looksWith, writesGit } = work;
    const { workspace, folders } = this.#options;
    const found = repositoryOf(workspace);
    const repository = found === "foreign" ? undefined : found;
    if (looksWith) return this.#wrapLook(key, work, looksWith, looksWith.includes("git") ? repository : undefined);
    const guarded = await this.#policy.guardedFrom(command, this.#temporary);
    const mounts = [...guarded.hidden, ...guarded.readOnly];
    const exposed = this.#policy.places.filter((place) => !mounts.some((mount) => isInside(mount, dirname(place))));
    if (writesGit && repository) return this.#wrapGit(key, { ...work, writesGit }, repository, guarded, exposed);
    const prefix = overlayPrefix(await this.#maskIndex(guarded, repository?.top ?? workspace));
    const wrapped = await this.#wrap(key, this.#filesystem(readOnly ? [] : [workspace, ...folders], guarded), true);
    this.#running.set(key, { ...guarded, unguardable: noteUnguardable(readOnly ? [] : exposed) });
    return outerScript(script, prefix + wrapped, searchPaths);
  }

  async finish(key: string): Promise<Findings> {
    const running = this.#running.get(key);
    const { hidden = [], readOnly = [], named = [], opened = [] } = running ?? {};
    this.#running.delete(key);
    SandboxManager.cleanupAfterCommand();
    const planted = running ? await this.#putBack(running) : [];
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
    // The library reports by the lists that it started with, in which git's folder is closed.
    const isOpen = (path: string): boolean =>
      opened.some((at) => isInside(at, path)) && !readOnly.some((at) => isInside(at, path));
    return {
      writes: [...new Set(writes)].filter((path) => !isOpen(path)),
      hosts: [...new Set(hosts)],
      named,
      hidden,
      planted,
    };
  }

  async close(): Promise<void> {
    try {
      for (const running of this.#running.values()) await this.#putBack(running);
    } finally {
      await SandboxManager.reset();
      rmSync(this.#root, { recursive: true, force: true, maxRetries: 3 });
    }
  }

  async #wrapLook(
    key: string,
    { command, script }: HelperWork,
    programs: readonly string[],
    repository: Repository | undefined,
  ): Promise<string> {
    const top = repository?.top ?? this.#options.workspace;
    const guarded = await this.#policy.hiddenBelow(top, command);
    const visible = await this.#view.paths(programs, repository);
    const overlays = this.#view.overlays(guarded.hidden, top);
    const covered = new Set(overlays.map(({ path }) => path));
    const prefix = overlayPrefix([...overlays, ...(repository ? await this.#maskIndex(guarded, top, visible) : [])]);
    const hidden = guarded.hidden.filter((path) => !covered.has(path));
    const filesystem = this.#filesystem([], { hidden, readOnly: [] }, visible);
    const wrapped = await this.#wrap(key, filesystem, false);
    this.#running.set(key, { ...guarded, unguardable: new Map() });
    return outerScript(`${this.#view.gitFunction}; ${script}`, prefix + wrapped);
  }

  /** Nothing that the line starts outlives it, since git's folder is open to all of it. */
  async #wrapGit(
    key: string,
    { script, searchPaths, writesGit }: HelperWork & Required<Pick<HelperWork, "writesGit">>,
    repository: Repository,
    { hidden, named, readOnly: usual }: Guarded,
    exposed: readonly string[],
  ): Promise<string> {
    const { workspace, folders, readOnly: denied } = this.#options;
    const opened = [...new Set([repository.commonDir, repository.gitDir])];
    const closed = closedPlaces(repository);
    const kept = usual.filter((path) => !opened.includes(path) || denied.includes(path));
    const readOnly = [...kept, ...closed.filter((place) => existsSync(place))];
    const secrets = process.platform === "linux" ? hidden.filter((path) => isInside(repository.top, path)) : [];
    const [mark, unmark] = markingLines(secrets, join(this.#own, key));
    // Where the index can't be written, the line itself will say why.
    const runOwn = async (line: string): Promise<unknown> =>
      secrets.length > 0 &&
      this.#run(line, this.#filesystem([...opened, this.#own], { hidden, readOnly })).catch(() => undefined);
    const unguardable = noteUnguardable([...exposed, ...closed]);
    this.#running.set(key, { hidden, named, readOnly, opened, unguardable, cleanUp: () => runOwn(unmark) });
    await runOwn(mark);
    const wrapped = await this.#wrap(
      key,
      this.#filesystem([workspace, ...folders, ...opened], { hidden, readOnly }),
      false,
    );
    // Staging is not asked for, so its programs must not come from the workspace.
    return outerScript(
      `${writingGitFunction(writesGit)}; ${script}`,
      wrapped,
      writesGit === "stage" ? {} : searchPaths,
    );
  }

  #maskIndex(guarded: Guarded, top: string, visible?: readonly string[]): Promise<Overlay[]> {
    const secrets = guarded.hidden.filter((path) => isInside(top, path));
    return this.#indexMask.overlays(secrets, (line) =>
      this.#run(line, this.#filesystem([this.#own], guarded, visible)),
    );
  }

  async #putBack({ unguardable, cleanUp }: Running): Promise<Findings["planted"]> {
    const planted = removePlanted(unguardable, this.#options.setAside);
    await cleanUp?.();
    return planted;
  }

  /** With `visible`, all other paths are hidden. */
  #filesystem(
    folders: readonly string[],
    { hidden, readOnly }: Omit<Guarded, "named">,
    visible?: readonly string[],
  ): Filesystem {
    const allowWrite = [...folders, this.#temporary];
    // The library opens a few folders for another program's sake. Only on macOS could a command create one.
    const isOpen = (path: string): boolean => process.platform === "darwin" || existsSync(path);
    const unwanted = getDefaultWritePaths().filter((path) => !path.startsWith("/dev/") && isOpen(path));
    const others = [...unwanted, ...PROGRAMS, this.#own].filter((path) => !allowWrite.some((at) => isInside(path, at)));
    return {
      allowWrite,
      denyWrite: [...readOnly, ...others, ...hidden].filter((path) => !isPattern(path)),
      // What can't be made read-only is hidden. A "?" matches the character that it replaces.
      denyRead: [...(visible ? EVERYTHING : []), ...hidden, ...readOnly.filter(isPattern)].map((path) =>
        path.replace(PATTERN_CHARS, "?"),
      ),
      allowRead: visible && [...visible, this.#own, join(LIBRARY, "vendor")].filter((path) => !isPattern(path)),
    };
  }

  #wrap(key: string, filesystem: Filesystem, keepsJobs: boolean): Promise<string> {
    const { hosts } = this.#options;
    const variables = {
      TMPDIR: this.#temporary,
      ...this.#caches,
      npm_config_update_notifier: "false",
      // The library sends local and private addresses past the proxy, which is the only way out.
      ...(hosts.some(isAddress) && { NO_PROXY: "", no_proxy: "" }),
    };
    const script = innerScript(variables, hosts.length > 0, keepsJobs);
    return SandboxManager.wrapWithSandbox(script, "/bin/bash", { filesystem }, undefined, { commandId: key });
  }

  /** Runs a line of curb's own, and returns its output. */
  async #run(line: string, filesystem: Filesystem): Promise<string> {
    const wrapped = await this.#wrap("own", filesystem, false);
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
