import { lstat } from "node:fs/promises";
import { type } from "node:os";
import { dirname, relative, resolve } from "node:path";
import { listed, localDate, oneLine } from "../../core/text.js";
import type { Entry } from "../../core/transcript.js";
import { isInside } from "../../workspace/files/paths.js";
import { type RepositoryStatus, repositoryStatus } from "../../workspace/repository.js";
import { touchedPaths } from "./touched-paths.js";

const MAX_NAMED_FILES = 20;
const SYSTEM_NAMES: Readonly<Record<string, string>> = { Darwin: "macOS", Windows_NT: "Windows" };

export interface ProjectState {
  readonly workspace: string;
  /** The top of the workspace's repository, if it is in one. */
  readonly repository: string | undefined;
}

/** For the first message. In the system prompt, each new day or branch would cost that prompt's saved state. */
export async function describeEnvironment({ workspace, repository }: ProjectState): Promise<string> {
  const status = repository && (await repositoryStatus(repository));
  return [
    `Date: ${localDate(new Date())}`,
    `System: ${SYSTEM_NAMES[type()] ?? type()}`,
    `Current directory: ${oneLine(workspace)}`,
    repository &&
      repository !== workspace &&
      `Repository's root: ${relative(workspace, repository)} (but paths and commands start in the current directory)`,
    status && `Git: ${describeStatus(status)}`,
  ]
    .filter(Boolean)
    .join("\n");
}

/** What has happened since a resumed session last ran, at the file time `since`. Undefined where nothing has. */
export async function describeAbsence(
  { workspace, repository }: ProjectState,
  entries: readonly Entry[],
  since: number,
): Promise<string | undefined> {
  const status = repository ? await repositoryStatus(repository) : undefined;
  const known = touchedPaths(entries).map((path) => resolve(workspace, path));
  const changed = new Set<string>();
  for (const path of new Set([...known, ...(status?.changed ?? [])])) {
    if (!isInside(repository ?? workspace, path)) continue;
    const stats = await lstat(path).catch(() => undefined);
    // Only git knows that a missing path was once a file, and only its folder knows when it went.
    const isGone = !stats && status?.changed?.includes(path);
    const times = isGone ? await lstat(dirname(path)).catch(() => undefined) : stats;
    if (times && times.mtimeMs > since && !stats?.isDirectory()) changed.add(oneLine(relative(workspace, path)));
  }
  const hasMoved = status !== undefined && status.movedAt > since;
  if (!hasMoved && changed.size === 0) return undefined;
  return [
    `This session was paused. It is now ${localDate(new Date())}.`,
    hasMoved && `The branch or commit has changed: git is ${describeStatus(status)}.`,
    changed.size > 0 && `These files have changed: ${listed([...changed], MAX_NAMED_FILES)}.`,
    "Read a file again before you rely on it.",
  ]
    .filter(Boolean)
    .join(" ");
}

function describeStatus({ branch, changed }: RepositoryStatus): string {
  const state = changed === undefined ? "" : changed.length > 0 ? ", with uncommitted changes" : ", clean";
  return `${branch === undefined ? "on a detached HEAD" : `on branch ${oneLine(branch)}`}${state}`;
}
