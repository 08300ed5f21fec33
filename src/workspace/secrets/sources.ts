import { readdirSync, readFileSync, type Stats, statSync } from "node:fs";
import { basename, join } from "node:path";
import { stampOf } from "../files/stamp.js";
import { ancestorsOf } from "../sandbox/reach.js";
import { GuardScanner } from "../sandbox/scan.js";
import { isSecret, mayHoldSecrets } from "../secrets.js";
import { replaceMasks } from "./masks.js";
import { secretsInSecretFile, secretsInSettings, secretsInValue } from "./values.js";

const MAX_FILE_BYTES = 1024 * 1024;
const MAX_FILES_A_FOLDER = 100;
/** What lies among credentials and is public. */
const PUBLIC_FILE = /\.pub$|^known_hosts|^authorized_keys/;
const DIFF_HEADER = /^diff --git .* (\S+)\r?\n/gm;
/** Only whole lines, since the last may be cut inside a value. */
const HUNKS = /^@@.*\n(?:[-+ @\\].*\n)*/m;

/** The variables and files that secret values are learned from. */
export class Sources {
  readonly #scanner = new GuardScanner();
  readonly #named = new Set<string>();
  readonly #stamps = new Map<string, string | undefined>();
  readonly #variables = new Map<string, string>();

  constructor(
    private readonly workspace: string | undefined,
    private readonly repository?: string,
  ) {}

  /** How many folders a look goes through. */
  get size(): number {
    return this.#scanner.size;
  }

  /** Adds files or folders that lie outside the workspace and the folders above it. */
  watch(paths: readonly string[]): void {
    for (const path of paths) this.#named.add(path);
  }

  /** The secrets in all that has appeared or changed since the last call. */
  newValues(): string[] {
    const variables = Object.entries(process.env).flatMap(([name, value = ""]) => {
      if (this.#variables.get(name) === value) return [];
      this.#variables.set(name, value);
      return secretsInValue(name, value);
    });
    return [...variables, ...[...this.#named, ...this.#found()].flatMap((path) => this.#read(path, true))];
  }

  #found(): string[] {
    const { workspace, repository } = this;
    if (workspace === undefined) return [];
    const above = ancestorsOf(workspace).map((folder) => this.#scanner.scan(folder, 1));
    const beside =
      repository && repository !== workspace
        ? [this.#scanner.scan(repository, Infinity, (folder) => folder !== workspace)]
        : [];
    return [this.#scanner.scan(workspace, Infinity), ...beside, ...above].flatMap((found) => [
      ...found.secrets,
      ...found.settings,
    ]);
  }

  #read(path: string, enters: boolean): string[] {
    try {
      const stats = statSync(path, { throwIfNoEntry: false });
      if (stats?.isFile()) return this.#readFile(path, stats);
      const names = stats?.isDirectory() && enters ? readdirSync(path).slice(0, MAX_FILES_A_FOLDER) : [];
      return names.flatMap((name) => this.#read(join(path, name), false));
    } catch {
      // What curb can't read, its commands can't either.
      return [];
    }
  }

  #readFile(path: string, stats: Stats): string[] {
    const stamp = stampOf(stats);
    if ((stamp && this.#stamps.get(path) === stamp) || stats.size > MAX_FILE_BYTES) return [];
    this.#stamps.set(path, stamp);
    // Without its NULs, UTF-16 reads as it does in a command's result.
    const text = readFileSync(path, "utf8").replace(/[\0\ufeff\ufffd]/g, "");
    return secretsInFile(path, text.replace(/\r\n?/g, "\n").replace(/(?<=[:=])\u00a0/g, " "));
  }
}

/** The secrets in the diffs of secret files, which `git log -p` shows long after they have left the disk. */
export function secretsInDiffs(text: string): string[] {
  if (!text.includes("diff --git ")) return [];
  const headers = [...text.matchAll(DIFF_HEADER)];
  return headers.flatMap(({ 1: name = "", index }, at) => {
    if (!isSecret(name) && !mayHoldSecrets(basename(name))) return [];
    const hunks = HUNKS.exec(text.slice(index, headers[at + 1]?.index).replaceAll("\r", ""))?.[0] ?? "";
    return secretsInFile(name, hunks.replace(/^(?:@@.*|.)/gm, ""));
  });
}

function secretsInFile(path: string, content: string): string[] {
  if (PUBLIC_FILE.test(basename(path))) return [];
  // A diff may have been masked before, and a mask reads like a name with a value.
  const text = replaceMasks(content, () => "");
  return isSecret(path) ? secretsInSecretFile(text) : secretsInSettings(text);
}
