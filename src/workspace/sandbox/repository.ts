import { execFile } from "node:child_process";
import { existsSync, readFileSync, realpathSync, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { promisify } from "node:util";
import { isInside } from "../files/paths.js";
import { environmentOutside } from "../process/trusted-path.js";
import { ancestorsOf } from "./reach.js";

const CONFIG_MS = 5000;

/** All paths have their links resolved. */
export interface Repository {
  /** The top of the work tree: the workspace, or a folder above it. */
  readonly top: string;
  /** The folder with the index. */
  readonly gitDir: string;
  /** The folder with the objects, the config and the hooks. Only in a linked worktree is it another than `gitDir`. */
  readonly commonDir: string;
}

/**
 * The repository that holds the workspace. A `.git` file can name any folder, and the sandbox opens what this returns,
 * so one that leads elsewhere than a worktree's or a submodule's does gives `"foreign"`.
 */
export function repositoryOf(workspace: string): Repository | "foreign" | undefined {
  const top = [workspace, ...ancestorsOf(workspace)].find((folder) => existsSync(join(folder, ".git")));
  if (top === undefined) return undefined;
  const entry = join(top, ".git");
  const follow = (file: string): string =>
    realpathSync(resolve(dirname(file), readFileSync(file, "utf8").replace(/^gitdir: |\r?\n$/g, "")));
  try {
    const gitDir = statSync(entry).isFile() ? follow(entry) : realpathSync(entry);
    const isNear = isInside(top, gitDir) || ancestorsOf(top).some((at) => isInside(join(at, ".git/modules"), gitDir));
    if (!existsSync(join(gitDir, "commondir"))) return isNear ? { top, gitDir, commonDir: gitDir } : "foreign";
    const commonDir = follow(join(gitDir, "commondir"));
    const isWorktree = dirname(gitDir) === join(commonDir, "worktrees") && follow(join(gitDir, "gitdir")) === entry;
    return isWorktree ? { top, gitDir, commonDir } : "foreign";
  } catch {
    return "foreign";
  }
}

/** Whether it keeps objects in another repository, as one cloned with `--shared` does. */
export function borrowsObjects({ commonDir }: Repository): boolean {
  return existsSync(join(commonDir, "objects/info/alternates"));
}

/** What `git config` prints for these arguments, or nothing. Reading the config starts no program. */
export function readGitConfig(workspace: string, args: readonly string[]): Promise<string> {
  const options = { cwd: workspace, env: environmentOutside([workspace], process.env), timeout: CONFIG_MS };
  return promisify(execFile)("git", ["config", ...args], options).then(
    ({ stdout }) => stdout,
    () => "",
  );
}
