import { statSync } from "node:fs";
import { join } from "node:path";
import { quoted } from "../process/quote.js";
import type { Overlay } from "./scripts.js";

/** Runs a line in the sandbox, since a repository's config can start programs. */
type Run = (line: string) => Promise<string>;

/**
 * On Linux a hidden file is a device, and `git diff` dies on a tracked one. So commands get a copy of the index in
 * which such files count as unchanged, which also keeps them out of diffs.
 */
export class IndexMask {
  #made?: { readonly secrets: string; readonly index?: string; readonly stamp?: string; readonly copy: string };
  #count = 0;

  constructor(private readonly folder: string) {}

  /** `secrets` are hidden paths in the work tree. `run` may write `folder`. */
  async overlays(secrets: readonly string[], run: Run): Promise<Overlay[]> {
    if (secrets.length === 0 || process.platform !== "linux") return [];
    const key = secrets.join("\0");
    if (this.#made?.secrets !== key || this.#made.stamp !== stampOf(this.#made.index))
      await this.#make(secrets, key, run);
    const { index, copy } = this.#made ?? {};
    return index && copy && stampOf(copy) ? [{ path: index, standIn: copy }] : [];
  }

  async #make(secrets: readonly string[], key: string, run: Run): Promise<void> {
    const copy = join(this.folder, `index-${this.#count++}`);
    const tracked = `git -c core.fsmonitor=false --literal-pathspecs ls-files -z -- ${secrets.map(quoted).join(" ")}`;
    const script = `index=$(git rev-parse --path-format=absolute --git-path index) || exit 0
printf %s "$index"
${tracked} | read -r -d '' || exit 0
cp -p "$index" ${quoted(copy)}
${tracked} | GIT_INDEX_FILE=${quoted(copy)} git -c core.fsmonitor=false -c core.hooksPath=/dev/null update-index --no-split-index --assume-unchanged -z --stdin`;
    const index = (await run(`{ ${script}\n} 2>/dev/null; exit 0`)) || undefined;
    this.#made = { secrets: key, index, stamp: stampOf(index), copy };
  }
}

/** git replaces its index with a new file on each change. */
function stampOf(path: string | undefined): string | undefined {
  const stats = path === undefined ? undefined : statSync(path, { throwIfNoEntry: false });
  return stats && `${stats.ino}:${stats.ctimeMs}`;
}
