import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { UsageError } from "../../core/errors.js";
import { runJudge, runLimited } from "../run/trial.js";
import { digestOfItems, type Exercise, itemsOf, type Task, writeOut } from "./task.js";

/** The shell's code for a command that it can't find. */
const NOT_FOUND = 127;

/** With neither member, the task is sound but not wanted. */
export interface Proof {
  readonly task?: Task;
  readonly flaw?: string;
}

/** Shows that the judge fails the given code and passes the set's answer, so that a cell's verdict means something. */
export async function prove(exercise: Exercise, needsFailingTest: boolean, signal: AbortSignal): Promise<Proof> {
  const { name, folder, items, trial } = exercise;
  const workspace = await mkdtemp(join(tmpdir(), "curb-proof-"));
  const failsTest = async (): Promise<boolean> => {
    if (!trial.test) return false;
    const { code } = await runLimited(trial.test, trial, workspace, signal);
    if (code === NOT_FOUND) throw new UsageError(`The task ${name} needs ${trial.test[0]} on PATH: install it.`);
    return code !== 0;
  };
  try {
    await writeOut(exercise, "files/", workspace);
    const test = (await failsTest()) ? trial.test : undefined;
    if (needsFailingTest && !test) return {};
    if ((await runJudge(exercise, workspace, signal)).solved) return { flaw: "the judging tests pass with no fix." };

    await writeOut(exercise, "solution/", workspace);
    const { solved, reason } = await runJudge(exercise, workspace, signal);
    if (!solved) return { flaw: `its answer fails the judging tests. ${reason}` };
    if (await failsTest()) return { flaw: "its answer fails the visible test." };

    const prompt = exercise.promptFor(test?.join(" "));
    const digest = digestOfItems([...items, ...itemsOf("", { prompt })]);
    return { task: { name, folder, items, prompt, digest, trial: { ...trial, test } } };
  } finally {
    await rm(workspace, { recursive: true, force: true });
  }
}
