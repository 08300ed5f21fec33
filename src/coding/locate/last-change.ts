import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Rerun } from "./rerun.js";

export interface ChangedLines {
  /** From the workspace. */
  readonly path: string;
  readonly from: number;
  readonly to: number;
}

const SECONDS = 5;
/** A change of more hunks than this singles nothing out. */
const MAX_HEADERS = 40;

/** The changes since the last commit, or where there are none, those of that commit. Only files' and hunks' headers. */
const SCRIPT = `export GIT_OPTIONAL_LOCKS=0
changes() { git -c core.quotePath=false diff --no-ext-diff --no-textconv --no-color --no-prefix --relative -U0 "$1" -- 2>/dev/null; }
{ changes HEAD | grep -a . || changes HEAD~1; } | grep -aoE '^(\\+\\+\\+ .*|@@ [^@]*)' | head -n ${MAX_HEADERS + 1}`;

/** git goes through `rerun`, since a repository's config can make it start programs. */
export async function lastChange(rerun: Rerun, workspace: string): Promise<ChangedLines[]> {
  if (!isInRepository(workspace)) return [];
  const output = await rerun(SCRIPT, SECONDS);
  const headers = [...output.matchAll(/^\+\+\+ ([^\t\n]+)|^@@ \S+ \+(\d+)(?:,(\d+))?/gm)];
  const changes: ChangedLines[] = [];
  let path = "";
  for (const [, file, start, count = "1"] of headers.length > MAX_HEADERS ? [] : headers) {
    const from = Number(start);
    if (file) path = file;
    // A hunk that only removes lines has a count of 0, and gives the line before them.
    else changes.push({ path, from, to: from + Math.max(Number(count) - 1, 0) });
  }
  return changes;
}

function isInRepository(folder: string): boolean {
  return existsSync(join(folder, ".git")) || (dirname(folder) !== folder && isInRepository(dirname(folder)));
}
