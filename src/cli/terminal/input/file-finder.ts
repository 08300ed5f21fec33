import { execFile } from "node:child_process";
import { basename } from "node:path";
import { compareText } from "../../../core/text.js";
import { SKIPPED_FOLDERS } from "../../../workspace/files/find-paths.js";

const FRESH_MS = 5000;
const LIMITS = { timeout: 2000, maxBuffer: 8_000_000 };
const MAX_MATCHES = 50;

/** Finds a workspace's files, other than ignored ones, by a part of their path. */
export class FileFinder {
  #listing?: { readonly workspace: string; readonly at: number; readonly paths: Promise<string[]> };

  /** Files whose own name starts with the query come first, then shorter paths. */
  async find(workspace: string, query: string): Promise<string[]> {
    const now = performance.now();
    if (this.#listing?.workspace !== workspace || now - this.#listing.at > FRESH_MS)
      this.#listing = { workspace, at: now, paths: listFiles(workspace) };
    const wanted = query.toLowerCase();
    const matches = (await this.#listing.paths).filter((path) => path.toLowerCase().includes(wanted));
    const named = matches.filter((path) => basename(path).toLowerCase().startsWith(wanted));
    return [...new Set([...named.slice(0, MAX_MATCHES), ...matches.slice(0, MAX_MATCHES)])];
  }
}

async function listFiles(cwd: string): Promise<string[]> {
  const { rgPath } = await import("@vscode/ripgrep");
  const skipped = SKIPPED_FOLDERS.map((name) => `--glob=!${name}`);
  const args = ["--files", "--null", "--hidden", "--no-config", "--no-require-git", ...skipped];
  // At a limit, or after an unreadable folder, what was listed still serves.
  const output = await new Promise<string>((done) => execFile(rgPath, args, { cwd, ...LIMITS }, (_, out) => done(out)));
  const paths = output.split("\0").slice(0, -1);
  return paths.filter((path) => !/\p{Cc}/u.test(path)).sort((a, b) => a.length - b.length || compareText(a, b));
}
