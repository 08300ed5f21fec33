import { mkdtemp, realpath, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { UsageError } from "../../core/errors.js";
import { tailOf } from "../../core/text.js";
import { runJudge, runLimited, type TrialResult } from "../run/trial.js";
import { layOut } from "./lay-out.js";
import { type BenchTask, digestOfItems, type Exercise, itemsOf, TaskFlaw, writeOut } from "./task.js";
import { commandLine } from "./test-command.js";

/** A runner ends with its summary. */
const REASON_CHARS = 200;

/**
 * Shows that the judge passes the set's answer and fails the given code, so that a cell's verdict means something.
 * Throws a `TaskFlaw` if it can't. Undefined for a sound task that a draw doesn't take.
 */
export async function prove(listed: Exercise, isDrawn: boolean, signal: AbortSignal): Promise<BenchTask | undefined> {
  const { name, folder, drawable } = listed;
  if (isDrawn && !(drawable ?? listed.trial.test)) return undefined;
  const exercise = await inWorkspace(listed, signal, (workspace) => proveAnswer(listed, workspace, signal));
  const { test, passed = [] } = await inWorkspace(exercise, signal, async (workspace) => {
    const test = (await testFailure(exercise, workspace, signal)) === undefined ? undefined : exercise.trial.test;
    const { solved, passed } = await runJudge(exercise, workspace, signal);
    if (solved) throw new TaskFlaw("the judging tests pass with no fix.");
    return { test, passed };
  });
  if (!test && exercise.needsFailingTest) throw new TaskFlaw("the visible test passes with no fix.");
  if (!test && isDrawn && !drawable) return undefined;

  const prompt = exercise.promptFor(test && commandLine(test));
  // What the runs showed stays out of the digest, since a test that fails by chance must not make it another task.
  const digest = digestOfItems([...exercise.items, ...itemsOf("", { prompt })]);
  const passing = new Set(passed);
  const failing = exercise.trial.mustPass?.filter((id) => !passing.has(id)) ?? [];
  const { items = exercise.items, olderTests } = (await exercise.hideTests?.(failing, passed)) ?? {};
  return { name, folder, items, prompt, digest, trial: { ...exercise.trial, test, olderTests } };
}

/** Where the judge lists tests, the result knows which of them a cell must pass. */
async function proveAnswer(listed: Exercise, workspace: string, signal: AbortSignal): Promise<Exercise> {
  await writeOut(listed, "solution/", workspace);
  await requirePrograms(listed, workspace, signal);
  const judge = async (exercise: Exercise): Promise<TrialResult> => {
    const judgement = await runJudge(exercise, workspace, signal);
    const { solved, timedOut, reason } = judgement;
    if (solved) return judgement;
    if (timedOut && listed.adviceIfSlow) throw new UsageError(`${listed.name}: ${reason} ${listed.adviceIfSlow}`);
    throw new TaskFlaw(`its answer fails the judging tests. ${tailOf(reason, Math.min(reason.length, REASON_CHARS))}`);
  };
  const { passed } = await judge(listed);
  const exercise = passed ? { ...listed, trial: { ...listed.trial, mustPass: passed } } : listed;
  // An id that differs from run to run would fail every cell.
  if (passed) await judge(exercise);
  const failure = await testFailure(exercise, workspace, signal);
  if (failure !== undefined) throw new TaskFlaw(`its answer fails the visible test. ${failure}`);
  return exercise;
}

async function requirePrograms({ name, trial }: Exercise, workspace: string, signal: AbortSignal): Promise<void> {
  const program = (trial.test ?? trial.judge)[0] as string;
  // A path may lead to a script that only some commits have.
  if (program.includes("/")) return;
  const { code } = await runLimited(["command", "-v", program], trial, workspace, signal);
  if (code !== 0) throw new UsageError(`The task ${name} needs ${program} on PATH: install it.`);
}

/** The last line that the visible test printed, if there is such a test and it fails. */
async function testFailure({ trial }: Exercise, workspace: string, signal: AbortSignal): Promise<string | undefined> {
  if (!trial.test) return undefined;
  const { code, stdout, stderr } = await runLimited(trial.test, trial, workspace, signal);
  return code === 0 ? undefined : (stdout + stderr).trim().split("\n").at(-1);
}

async function inWorkspace<Result>(
  exercise: Exercise,
  signal: AbortSignal,
  work: (workspace: string) => Promise<Result>,
): Promise<Result> {
  const folder = await realpath(await mkdtemp(join(tmpdir(), "curb-proof-")));
  try {
    const workspace = join(folder, "project");
    await layOut(exercise, workspace, signal);
    return await work(workspace);
  } finally {
    await rm(folder, { recursive: true, force: true, maxRetries: 3 });
  }
}
