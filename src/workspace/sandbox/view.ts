import { existsSync, readFileSync, realpathSync, statSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { absolutePath, isInside } from "../files/paths.js";
import { quoted } from "../process/quote.js";
import { secretAttributes } from "../secrets.js";
import { type Repository, readGitConfig } from "./repository.js";
import type { Overlay } from "./scripts.js";

const PREFIX_FOLDERS = ["bin", "lib", "lib64", "libexec", "share"];
/** What programs need to start. */
const SYSTEM = [
  ...["/usr", "/usr/local"].flatMap((prefix) => PREFIX_FOLDERS.map((name) => join(prefix, name))),
  ...["/nix/store", "/opt/homebrew", "/home/linuxbrew/.linuxbrew"],
  ...(process.platform === "darwin"
    ? ["/bin", "/System", "/Library", "/dev", "/etc", "/private/etc", "/private/var/db", "/private/var/select"]
    : ["/bin", "/lib", "/lib64", "/etc/ld.so.cache", "/etc/alternatives", "/etc/localtime"]),
  ...["/usr/local/Cellar", "/usr/local/opt", "/Applications/Xcode.app"],
];

/** What a line that only looks can see. All else is hidden from it. */
export class View {
  readonly #attributes: string;
  readonly #standIn: string;
  #gitFiles?: Promise<string[]>;

  /** `own` is a folder that commands can read and can't write. */
  constructor(
    private readonly workspace: string,
    own: string,
  ) {
    this.#attributes = join(own, "attributes");
    this.#standIn = join(own, "hidden");
    writeFileSync(this.#standIn, "[hidden]\n");
  }

  /** The library makes a hidden file unreadable, and then every `grep -r` would fail. So these get another text. */
  overlays(hidden: readonly string[], top: string): Overlay[] {
    const isFile = (path: string): boolean => isInside(top, path) && existsSync(path) && statSync(path).isFile();
    return process.platform === "linux" ? hidden.filter(isFile).map((path) => ({ path, standIn: this.#standIn })) : [];
  }

  /** `repository` is given for a line that runs git. */
  async paths(programs: readonly string[], repository: Repository | undefined): Promise<string[]> {
    if (programs.includes("git")) this.#gitFiles ??= this.#prepareGit();
    const forGit = programs.includes("git") ? await this.#gitFiles : [];
    const all = [...SYSTEM, this.workspace, ...programs.flatMap(filesOfProgram), ...(forGit ?? [])];
    const paths = [...new Set([...all, ...Object.values(repository ?? {})])].filter((path) => existsSync(path));
    // Each one costs a mount.
    return paths.filter((path) => !paths.some((other) => other !== path && isInside(other, path)));
  }

  /**
   * A bash function in git's place. It starts no program that a config names for diffs, shows no secret's text from
   * the history, and keeps diffs to the workspace.
   */
  get gitFunction(): string {
    const settings = ["core.fsmonitor=false", "log.showSignature=false", "diff.relative=true"];
    const options = [...settings, `core.attributesFile=${this.#attributes}`].map((each) => `-c ${quoted(each)}`);
    return `git() {
  local before=(--no-optional-locks ${options.join(" ")})
  while [[ $1 == -* ]]; do [[ $1 == -C ]] && { before+=("$1"); shift; }; before+=("$1"); shift; done
  case $1 in diff | log | show | blame) set -- "$1" --no-ext-diff --no-textconv "\${@:2}" ;; esac
  command git "\${before[@]}" "$@"
}`;
  }

  /** The files of the user's own settings for git. What a repository's config names is not among them. */
  async #prepareGit(): Promise<string[]> {
    const listed = await readGitConfig(this.workspace, ["--list", "--show-scope", "--show-origin", "-z"]);
    const settings = [...listed.matchAll(/([^\0]*)\0(?:file:)?([^\0]*)\0([^\0\n]*)\n?([^\0]*)\0/g)].filter(
      ([, scope]) => scope === "global" || scope === "system",
    );
    const folder = join(process.env.XDG_CONFIG_HOME || join(homedir(), ".config"), "git");
    const fileFor = (key: string, name: string): string =>
      absolutePath(this.workspace, settings.findLast((setting) => setting[3] === key)?.[4] || join(folder, name));
    const attributes = fileFor("core.attributesfile", "attributes");
    writeFileSync(this.#attributes, `${existsSync(attributes) ? readFileSync(attributes) : ""}\n${secretAttributes()}`);
    return [...settings.map(([, , origin = ""]) => origin), fileFor("core.excludesfile", "ignore")];
  }
}

/** A program that is installed elsewhere than the system's, as by cargo or conda, and its libraries. */
function filesOfProgram(name: string): string[] {
  const paths = (process.env.PATH ?? "").split(delimiter).map((folder) => join(folder, name));
  const path = paths.find((each) => existsSync(each));
  if (path === undefined) return [];
  const real = realpathSync(path);
  return [path, real, join(dirname(real), "../lib")];
}
