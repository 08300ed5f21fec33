import { addAbortSignal, type Readable } from "node:stream";
import fastGlob from "fast-glob";
import { codeOf } from "../../core/errors.js";
import { compareText } from "../../core/text.js";

/** Never walked unless a call names them. */
export const SKIPPED_FOLDERS = [".git", "node_modules"];
const MAX_FOUND = 5000;

export interface FoundPaths {
  /** Shallow first. Folders end in "/". */
  readonly paths: readonly string[];
  /** False when the walk stopped at its limit of time or matches. */
  readonly complete: boolean;
}

export async function findPaths(
  pattern: string,
  cwd: string,
  signal: AbortSignal,
  limitMs: number,
): Promise<FoundPaths> {
  const skipped = SKIPPED_FOLDERS.filter((name) => !pattern.split("/").includes(name));
  const stream = fastGlob.stream(pattern, {
    cwd,
    dot: true,
    onlyFiles: false,
    markDirectories: true,
    // A linked folder may lie outside the workspace.
    followSymbolicLinks: false,
    suppressErrors: true,
    ignore: skipped.map((name) => `**/${name}/**`),
  }) as Readable;
  const timer = setTimeout(() => stream.destroy(), limitMs);
  const paths: string[] = [];
  let complete = true;
  try {
    for await (const path of addAbortSignal(signal, stream)) {
      if (paths.push(path) === MAX_FOUND) stream.destroy();
    }
  } catch (error) {
    if (codeOf(error) !== "ERR_STREAM_PREMATURE_CLOSE") throw error;
    complete = false;
  } finally {
    clearTimeout(timer);
  }
  const depth = (path: string): number => path.slice(0, -1).split("/").length;
  return { paths: paths.sort((a, b) => depth(a) - depth(b) || compareText(a, b)), complete };
}

/** The folders where a pattern's walks begin, and the paths that it names outright. */
export function patternRoots(pattern: string): string[] {
  // A task merges its patterns under one base, so each expansion is asked for its own.
  const expansions = fastGlob.generateTasks(pattern).flatMap((task) => task.positive);
  const tasks = expansions.flatMap((expansion) => fastGlob.generateTasks(expansion));
  return [...new Set(tasks.flatMap((task) => (task.dynamic ? [task.base] : task.positive)))];
}
