import { cpSync, lstatSync, mkdirSync, mkdtempSync, readlinkSync, rmSync, symlinkSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import type { Findings } from "./protocol.js";

/**
 * Linux can guard only a path that exists, and only where it leads. A placeholder for each absent one would show in
 * `git status` and break `git add`. So these are noted before a command, and put back as they were after it.
 */
export type Unguardable = ReadonlyMap<string, State>;

/** A link's text, or null where there is nothing. */
type State = string | null;

function stateOf(path: string): State | undefined {
  try {
    return lstatSync(path).isSymbolicLink() ? readlinkSync(path) : undefined;
  } catch {
    return null;
  }
}

export function noteUnguardable(places: readonly string[]): Unguardable {
  return new Map(places.map((path) => [path, stateOf(path)] as const).filter(isUnguardable));
}

function isUnguardable(entry: readonly [string, State | undefined]): entry is readonly [string, State] {
  return entry[1] !== undefined;
}

/** Nothing is deleted, since the user may have made the file while the command ran. */
export function removePlanted(before: Unguardable, setAside: string): Findings["planted"] {
  const planted: Findings["planted"][number][] = [];
  for (const [path, state] of before) {
    const now = stateOf(path);
    if (now === state) continue;
    if (now !== null) {
      mkdirSync(setAside, { recursive: true, mode: 0o700 });
      const movedTo = join(mkdtempSync(join(setAside, "file-")), basename(path));
      try {
        cpSync(path, movedTo, { recursive: true, verbatimSymlinks: true, filter: isCopyable });
      } finally {
        rmSync(path, { recursive: true, force: true });
      }
      planted.push({ path, movedTo });
    }
    if (state === null) continue;
    mkdirSync(dirname(path), { recursive: true });
    symlinkSync(state, path);
  }
  return planted;
}

function isCopyable(path: string): boolean {
  const stats = lstatSync(path);
  return stats.isFile() || stats.isDirectory() || stats.isSymbolicLink();
}
