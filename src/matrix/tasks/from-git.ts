import { existsSync } from "node:fs";
import { readdir, symlink } from "node:fs/promises";
import { totalmem } from "node:os";
import { basename, join } from "node:path";
import { fileURLToPath } from "node:url";
import { UsageError } from "../../core/errors.js";
import { isInside } from "../../workspace/files/paths.js";
import { isTestFile } from "../../workspace/files/tested-code.js";
import { secretFilter } from "../../workspace/secrets/filter.js";
import { replaceMasks } from "../../workspace/secrets/masks.js";
import type { Commit, GitHistory } from "./git-history.js";
import { copyNodeModules } from "./node-modules.js";
import { brokenBy } from "./patch.js";
import { findPython, installedCopies, makeEnvironment, type Python } from "./python-environment.js";
import { PYTHON_JUDGE_ITEMS, pythonJudge } from "./python-judge.js";
import {
  type Exercise,
  environmentOf,
  type Files,
  type Item,
  JUDGED,
  type Recipe,
  TaskFlaw,
  type Trial,
  under,
} from "./task.js";
import { FILES, isTestSetup, testWords, usualTestLine } from "./test-command.js";

const MAX_COMMITS = 1000;
const VENVS = [".venv", "venv", "env", ".env"];
const PROSE = /\.(md|rst|txt|adoc)$/i;
const GIVE_TEST = "give the command with --test, as in --test 'npx vitest run {files}'";

interface GitRequest extends Pick<Trial, "variables"> {
  readonly count: number;
  /** The test command, as the user gave it. */
  readonly test: string | undefined;
}

/** What all the tasks of one repository share. */
interface Checkout extends GitRequest {
  readonly history: GitHistory;
  /** The name of its own virtual environment. */
  readonly venv: string | undefined;
  readonly hidden: readonly string[];
}

/** The recent commits that changed both source and tests: more than `count`, since some can't be proved. */
export async function findCommits(history: GitHistory, request: GitRequest, signal: AbortSignal): Promise<Recipe[]> {
  const { root } = history;
  const venv = VENVS.find((name) => existsSync(join(root, name, "pyvenv.cfg")));
  // A cell may need curb's own files from the first, and an interpreter from a conda environment.
  const staysInView = (name: string): boolean =>
    (name === "node_modules" && isInside(root, fileURLToPath(import.meta.url))) ||
    existsSync(join(root, name, "conda-meta"));
  const own = (await readdir(root)).filter((name) => !staysInView(name));
  const hidden = [...own.map((name) => join(root, name)), await history.objectsFolder()];
  const checkout = { ...request, history, venv, hidden };
  const recipes: Recipe[] = [];
  for (const commit of await history.commits(MAX_COMMITS)) {
    if (recipes.length === 3 * request.count + 10) break;
    const changed = await history.changedPaths(commit);
    if (!changed.some(isTestFile) || changed.every((path) => isTestSetup(path) || PROSE.test(path))) continue;
    const about = { name: `${basename(root)}-${commit.id.slice(0, 10)}`, folder: root };
    recipes.push({ ...about, build: async () => ({ ...about, ...(await undo(commit, changed, checkout, signal)) }) });
  }
  if (recipes.length > 0) return recipes;
  throw new UsageError(`No recent commit of ${root} changed both source and tests: give --tasks instead.`);
}

/** The task starts with the commit's tests, and all else as it was before. */
async function undo(
  commit: Commit,
  changed: readonly string[],
  checkout: Checkout,
  signal: AbortSignal,
): Promise<Omit<Exercise, "name" | "folder">> {
  const { history } = checkout;
  const [before, after] = [await history.files(commit.parent), await history.files(commit.id)];
  const undone = changed
    .filter((path) => !isTestSetup(path))
    .map((path): Item => before.get(path) ?? { path, kind: "absent" });
  const tests = changed.filter((path) => isTestFile(path) && after.has(path));
  const python = changed.some((path) => path.endsWith(".py")) ? await pythonOf(checkout, signal) : undefined;
  const line = checkout.test ?? usualTestLine(after, changed.filter(isTestFile), python);
  if (!line) throw new TaskFlaw(`curb can't tell how its tests are run: ${GIVE_TEST}.`);
  const test = testWords(line, tests);
  const judge = judgeFor(test);
  const interpreter = python ?? (judge.listsTests ? await pythonOf(checkout, signal) : undefined);
  // A mask differs from run to run, and a prompt must not.
  const message = replaceMasks(secretFilter().mask(await history.message(commit)), () => "[secret]");
  const setup = [...after.values()].filter(({ path }) => isTestSetup(path));
  return {
    items: [...brokenBy(after, undone), ...under("judge/", setup), ...(judge.listsTests ? PYTHON_JUDGE_ITEMS : [])],
    trial: {
      ...judge,
      test,
      cpuSeconds: 600,
      memoryGb: Math.ceil(totalmem() / 2 / 1024 ** 3),
      hidden: [...checkout.hidden, ...(interpreter ? installedCopies(interpreter, after) : [])],
      variables: checkout.variables,
      install: installer(after, checkout, interpreter),
    },
    needsFailingTest: true,
    adviceIfSlow: line.includes(FILES) ? undefined : `To run only a commit's own tests, ${GIVE_TEST}.`,
    promptFor: (failingTest) =>
      `\`${failingTest}\` fails. Make the change described below so that it passes, and don't change the tests.\n\n${message}`,
  };
}

function judgeFor(test: readonly string[]): Pick<Trial, "judge" | "listsTests"> {
  const line = test.join(" ");
  if (/^pytest( |$)/.test(line)) return pythonJudge(["-m", ...test]);
  if (/^python3? -m (pytest|unittest)( |$)/.test(line)) return pythonJudge(test.slice(1));
  return { judge: ["/bin/sh", "-c", `"$@" >&2 && echo '${JUDGED}'`, "sh", ...test] };
}

/** The active environment, or else the checkout's own, or else the Python on PATH. */
async function pythonOf({ history, venv }: Checkout, signal: AbortSignal): Promise<Python> {
  const folders = [process.env.VIRTUAL_ENV, venv && join(history.root, venv)];
  const programs = folders.flatMap((folder) => (folder ? join(folder, "bin", "python") : []));
  const python = await findPython([...programs, "python3"], signal);
  if (!python) throw new UsageError(`The tests of ${history.root} need Python: activate its environment.`);
  return python;
}

/** Of all that git ignores, a workspace gets only the dependencies. A build's output would hold the answer. */
function installer(files: Files, { history, venv }: Checkout, python: Python | undefined): Trial["install"] {
  return async (workspace, signal) => {
    await copyNodeModules(files, history.root, workspace, signal);
    if (!python) return;
    await makeEnvironment(python, files, workspace, signal, history.root);
    if (venv && !existsSync(join(workspace, venv))) await symlink(environmentOf(workspace), join(workspace, venv));
  };
}
