import { lstat, readdir } from "node:fs/promises";
import { join, relative } from "node:path";
import fastGlob from "fast-glob";
import { compareText } from "../../core/text.js";
import { resolvePath } from "./paths.js";
import { advance, compileParts, type WildcardPart } from "./wildcards.js";

/** Never walked unless a call names them. */
export const SKIPPED_FOLDERS = [".git", "node_modules"];
const MAX_FOUND = 5000;

export interface FoundPaths {
  /** From `cwd`, shallow first. Folders end in "/". */
  readonly paths: readonly string[];
  /** False when the walk stopped at its limit of time or matches. */
  readonly complete: boolean;
}

/** Follows no link below a pattern's root, since a linked folder may lie outside the workspace. */
export async function findPaths(
  pattern: string,
  cwd: string,
  signal: AbortSignal,
  limitMs: number,
): Promise<FoundPaths> {
  const skipped = SKIPPED_FOLDERS.filter((name) => !pattern.split("/").includes(name));
  const deadline = performance.now() + limitMs;
  const found = new Set<string>();
  const note = (path: string, isFolder: boolean): void => {
    if (isFolder || !pattern.endsWith("/")) found.add((relative(cwd, path) || ".") + (isFolder ? "/" : ""));
  };
  const result = (complete: boolean): FoundPaths => {
    const depth = (path: string): number => path.slice(0, -1).split("/").length;
    return { paths: [...found].sort((a, b) => depth(a) - depth(b) || compareText(a, b)), complete };
  };

  const roots = new Map<string, Set<WildcardPart>>();
  for (const { root, wild } of expansionsOf(pattern)) {
    const [path, first] = [await resolvePath(cwd, root), await compileParts(wild)];
    const stats = await lstat(path).catch(() => undefined);
    if (first) roots.set(path, (roots.get(path) ?? new Set<WildcardPart>()).add(first));
    else if (stats) note(path, stats.isDirectory());
  }
  const folders = [...roots];
  for (const [folder, parts] of folders) {
    signal.throwIfAborted();
    for (const entry of await readdir(folder, { withFileTypes: true }).catch(() => [])) {
      if (found.size >= MAX_FOUND || performance.now() > deadline) return result(false);
      if (skipped.includes(entry.name)) continue;
      const { matched, below } = advance(parts, entry.name);
      if (matched) note(join(folder, entry.name), entry.isDirectory());
      if (entry.isDirectory() && below.size > 0) folders.push([join(folder, entry.name), below]);
    }
  }
  return result(true);
}

/** The folders where a pattern's walks begin, and the paths that it names outright. */
export function patternRoots(pattern: string): string[] {
  return [...new Set(expansionsOf(pattern).map(({ root }) => root))];
}

/** One for each choice in braces, split before the first name that is a pattern. */
function expansionsOf(pattern: string): { root: string; wild: string[] }[] {
  const expansions = pattern.includes("{")
    ? fastGlob.generateTasks(pattern).flatMap((task) => task.positive)
    : [pattern];
  return expansions.map((expansion) => {
    const names = expansion.split("/");
    const firstWild = names.findIndex((name) => /[*?[(\\]/.test(name));
    if (firstWild === -1) return { root: expansion, wild: [] };
    const wild = names.slice(firstWild).filter((name) => name !== "" && name !== ".");
    return { root: firstWild === 0 ? "." : `${names.slice(0, firstWild).join("/")}/`, wild };
  });
}
