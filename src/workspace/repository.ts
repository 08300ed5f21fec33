import { execFile } from "node:child_process";
import { lstat, realpath, stat } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { promisify } from "node:util";
import { isInside } from "./files/paths.js";
import { pathOutside } from "./process/trusted-path.js";

const TIMEOUT_MS = 3000;
/** Git writes one of these whenever it switches branch or moves to another commit. */
const HEAD_FILES = ["HEAD", "logs/HEAD", "reftable/tables.list"];

export interface RepositoryStatus {
  /** Undefined on a detached HEAD. */
  readonly branch: string | undefined;
  /** The absolute paths of what differs from the commit. Undefined where git took too long to tell. */
  readonly changed: readonly string[] | undefined;
  /** When it last switched branch or commit, as a file's time. */
  readonly movedAt: number;
}

/**
 * The top of the repository that holds the workspace. One that holds the home folder, or that another user owns, is no
 * project of which the workspace is a part.
 */
export async function repositoryRoot(workspace: string, home?: string): Promise<string | undefined> {
  const realHome = home && (await realpath(home).catch(() => home));
  for (let folder = workspace; ; folder = dirname(folder)) {
    if (folder !== workspace && realHome && isInside(folder, realHome)) return undefined;
    const git = await lstat(join(folder, ".git")).catch(() => undefined);
    if (git) return folder === workspace || git.uid === (await stat(workspace)).uid ? folder : undefined;
    if (dirname(folder) === folder) return undefined;
  }
}

/** `folder`, then each folder above it up to `root`. Empty where it is outside `root`. */
export function foldersUpTo(root: string, folder: string): string[] {
  if (!isInside(root, folder)) return [];
  return folder === root ? [root] : [folder, ...foldersUpTo(root, dirname(folder))];
}

/** Undefined where git is missing or refuses the repository. It runs no program that the repository's config names. */
export async function repositoryStatus(root: string): Promise<RepositoryStatus | undefined> {
  const [paths, branch, changed] = await Promise.all([
    git(root, ["rev-parse", ...HEAD_FILES.flatMap((name) => ["--git-path", name])]),
    git(root, ["branch", "--show-current"]),
    changedPaths(root),
  ]);
  if (paths === undefined) return undefined;
  const heads = paths.trimEnd().split("\n");
  const stats = await Promise.all(heads.map((path) => stat(resolve(root, path)).catch(() => undefined)));
  return {
    branch: branch?.trim() || undefined,
    changed,
    movedAt: Math.max(...stats.map((each) => each?.mtimeMs ?? 0)),
  };
}

async function changedPaths(root: string): Promise<string[] | undefined> {
  // To compare a file, git would pass it through the filter that the config names for it.
  const keys = (await git(root, ["config", "--list", "--name-only", "-z"]))?.split("\0");
  const filters = keys?.filter((key) => key.startsWith("filter."));
  if (!filters || filters.some((key) => key.includes("="))) return undefined;
  const unset = ["core.fsmonitor", ...filters].flatMap((key) => ["-c", `${key}=`]);
  const status = await git(root, [...unset, "status", "--porcelain", "-z", "--no-renames", "--ignore-submodules"]);
  return status?.split("\0").flatMap((line) => (line ? resolve(root, line.slice("XY ".length)) : []));
}

function git(root: string, args: readonly string[]): Promise<string | undefined> {
  const { HOME, XDG_CONFIG_HOME } = process.env;
  // With no protocol allowed a partial clone fetches nothing, and with no lock taken no hook runs.
  const env = { PATH: pathOutside([root]), HOME, XDG_CONFIG_HOME, GIT_ALLOW_PROTOCOL: "", GIT_OPTIONAL_LOCKS: "0" };
  return promisify(execFile)("git", args, { cwd: root, env, timeout: TIMEOUT_MS, maxBuffer: Infinity }).then(
    ({ stdout }) => stdout,
    () => undefined,
  );
}
