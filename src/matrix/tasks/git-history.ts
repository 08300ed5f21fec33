import { posix } from "node:path";
import { messageOf, UsageError } from "../../core/errors.js";
import { formatBytes } from "../../core/text.js";
import { isSecret } from "../../workspace/secrets.js";
import { outputOf } from "./output-of.js";
import type { Files, Item } from "./task.js";

/** A commit's files are held in memory, and written out for each cell. */
const MAX_TREE_BYTES = 512 * 1024 ** 2;
const LINK_MODE = "120000";

export interface Commit {
  readonly id: string;
  readonly parent: string;
}

/** Reads a repository with git's plumbing, which runs no hook or filter and writes nothing. */
export class GitHistory {
  /** By id, so that commits share what they have in common. */
  readonly #blobs = new Map<string, Buffer>();

  private constructor(
    readonly root: string,
    private readonly signal: AbortSignal,
  ) {}

  static async open(folder: string, signal: AbortSignal): Promise<GitHistory> {
    try {
      const found = await new GitHistory(folder, signal).#text(["rev-parse", "--show-toplevel", "--verify", "HEAD"]);
      return new GitHistory(found.split("\n")[0] as string, signal);
    } catch (error) {
      signal.throwIfAborted();
      throw new UsageError(`${folder} has no git history (${messageOf(error)}): run this in a repository.`);
    }
  }

  /** The folder that holds the objects, which is outside `root` for a linked worktree. */
  async objectsFolder(): Promise<string> {
    return posix.resolve(this.root, (await this.#text(["rev-parse", "--git-common-dir"])).trim());
  }

  /** The newest first. A merge is no one piece of work, and a first commit has nothing to start from. */
  async commits(most: number): Promise<Commit[]> {
    const lines = await this.#text(["rev-list", "--no-merges", "--parents", `--max-count=${most}`, "HEAD", "--"]);
    return lines.split("\n").flatMap((line) => {
      const [id, parent] = line.split(" ");
      return id && parent ? { id, parent } : [];
    });
  }

  async changedPaths({ id, parent }: Commit): Promise<string[]> {
    return (await this.#text(["diff-tree", "-r", "-z", "--name-only", parent, id])).split("\0").filter(Boolean);
  }

  /** Without its trailers, which name people. */
  async message({ id }: Commit): Promise<string> {
    const output = await this.#text(["rev-list", "-1", "--encoding=UTF-8", "--format=%x00%B%x00%(trailers)", id, "--"]);
    const [, message = "", trailers = ""] = output.split("\0").map((part) => part.trim());
    return message.slice(0, message.endsWith(trailers) ? message.length - trailers.length : undefined).trim();
  }

  /** Without submodules, secret files, and links that lead out of the repository. */
  async files(id: string): Promise<Files> {
    const entries = (await this.#text(["ls-tree", "-r", "-z", "--long", id])).split("\0").flatMap((line) => {
      const [, mode = "", blob = "", size, path] = /^(\d+) blob (\w+) +(\d+)\t(.+)$/s.exec(line) ?? [];
      return path && !isSecret(path) && !leadsOut(path) ? { mode, blob, size: Number(size), path } : [];
    });
    const bytes = entries.reduce((sum, { size }) => sum + size, 0);
    if (bytes > MAX_TREE_BYTES) {
      throw new UsageError(
        `${this.root} tracks ${formatBytes(bytes)}, and a task may have ${formatBytes(MAX_TREE_BYTES)}: bench on a smaller repository.`,
      );
    }
    await this.#load(entries.map(({ blob }) => blob));
    const items = entries.flatMap(({ mode, blob, path }): Item | [] => {
      const content = this.#blobs.get(blob) as Buffer;
      if (mode !== LINK_MODE) return { path, kind: "file", content, executable: mode.endsWith("755") };
      const target = content.toString();
      const isOutside = posix.isAbsolute(target) || leadsOut(posix.join(posix.dirname(path), target));
      return isOutside ? [] : { path, kind: "link", content: target };
    });
    return new Map(items.map((item) => [item.path, item]));
  }

  async #load(ids: readonly string[]): Promise<void> {
    const missing = [...new Set(ids)].filter((id) => !this.#blobs.has(id));
    const output = await this.#run(["cat-file", "--batch=%(objectsize)"], missing.map((id) => `${id}\n`).join(""));
    let at = 0;
    for (const id of missing) {
      const start = output.indexOf("\n", at) + 1;
      const end = start + Number(output.toString("latin1", at, start));
      this.#blobs.set(id, output.subarray(start, end));
      at = end + 1;
    }
  }

  async #text(args: readonly string[]): Promise<string> {
    return (await this.#run(args)).toString();
  }

  #run(args: readonly string[], input?: string): Promise<Buffer> {
    return outputOf(["git", "-C", this.root, ...args], { signal: this.signal, input });
  }
}

function leadsOut(path: string): boolean {
  return path.split("/").some((part) => part === ".." || part === ".git");
}
