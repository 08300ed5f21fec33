import { basename, dirname, join } from "node:path";
import { statePaths } from "../config/paths.js";
import { UsageError } from "../core/errors.js";
import { digestOf } from "../core/text.js";
import type { Matrix } from "../matrix/plan/matrix-file.js";
import { chooseTasks, shortlist } from "../matrix/tasks/choose.js";
import { findTasks } from "../matrix/tasks/find.js";
import { findCommits } from "../matrix/tasks/from-git.js";
import { GitHistory } from "../matrix/tasks/git-history.js";
import type { BenchTask, UnprovedTask } from "../matrix/tasks/task.js";
import type { BenchFlags } from "./bench-flags.js";
import { printableLine, warn } from "./output/terminal-text.js";

/** The tasks that the flags and the matrix file ask for. None of their code runs yet. */
export async function listTasks(flags: BenchFlags, matrix: Matrix, signal: AbortSignal): Promise<UnprovedTask[]> {
  const { fromGit: count, tasks, tasksFolder } = matrix;
  if (count === undefined) {
    if (flags.test !== undefined)
      throw new UsageError("--test is the command for --from-git: add that, or use --check.");
    if (flags.cwd !== undefined) warn("--cwd has no effect here: each cell gets a fresh workspace.");
    return shortlist(findTasks(tasks ?? ["*"], tasksFolder ?? process.cwd()), matrix);
  }
  const other = (["tasks", "ids", "hunks", "draw"] as const).find((key) => matrix[key] !== undefined);
  if (other) throw new UsageError(`--from-git chooses its own tasks: leave out "${other}".`);
  if (flags.test?.trim() === "") throw new UsageError("--test is empty: give the command that runs the tests.");
  return findCommits(await historyFor(flags, signal), { count, test: flags.test, variables: matrix.variables }, signal);
}

export function provedTasks(
  listed: readonly UnprovedTask[],
  matrix: Matrix,
  signal: AbortSignal,
): Promise<BenchTask[]> {
  const say = (message: string): void => void process.stderr.write(`${printableLine(message, 300)}\n`);
  if (listed.some((each) => "build" in each || each.trial)) say("Proving the tasks.");
  return chooseTasks(listed, matrix, { signal, say, warn: (message) => warn(printableLine(message, 300)) });
}

/** The results of `--from-git` stay out of the checkout, unless `--out` puts them there. */
export async function resultsFolder(flags: BenchFlags, signal: AbortSignal): Promise<string> {
  if (flags.out !== undefined || flags.fromGit === undefined) return flags.out ?? "curb-bench";
  const { root } = await historyFor(flags, signal);
  return join(dirname(statePaths(process.env).sessions), "bench", `${basename(root)}-${digestOf(root).slice(0, 8)}`);
}

function historyFor({ cwd = process.cwd() }: BenchFlags, signal: AbortSignal): Promise<GitHistory> {
  return GitHistory.open(cwd, signal);
}
