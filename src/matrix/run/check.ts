import { existsSync } from "node:fs";
import { mkdtemp, realpath, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type BenchTask, type TaskVerdict, writeOut } from "../tasks/task.js";
import { cellEnvironment } from "./environment.js";
import { runProgram } from "./run-program.js";
import { runJudge, runLimited } from "./trial.js";

const CHECK_SECONDS = 60;

/** What judges a task is on disk only now, after the cell's processes have ended. */
export async function runTaskCheck(
  task: BenchTask,
  workspace: string,
  reply: string,
  signal: AbortSignal,
  variables: NodeJS.ProcessEnv = {},
): Promise<TaskVerdict> {
  if (!existsSync(workspace)) return { solved: false, reason: "The workspace was deleted." };
  const { items, trial } = task;
  if (!trial) return runCheckScript(task, workspace, reply, signal, variables);
  const { solved, reason } = await runJudge({ items, trial }, workspace, signal);
  return {
    solved,
    reason,
    testPassed: trial.test && (await runLimited(trial.test, trial, workspace, signal)).code === 0,
  };
}

async function runCheckScript(
  task: BenchTask,
  workspace: string,
  reply: string,
  signal: AbortSignal,
  variables: NodeJS.ProcessEnv,
): Promise<TaskVerdict> {
  const copy = await realpath(await mkdtemp(join(tmpdir(), "curb-check-")));
  try {
    await writeOut(task, "", copy);
    const { code, timedOut, stdout, stderr } = await runProgram([process.execPath, join(copy, "check.mjs")], {
      cwd: workspace,
      env: { ...cellEnvironment(), ...variables },
      input: reply,
      timeoutMs: CHECK_SECONDS * 1000,
      signal,
    });
    if (timedOut) return { solved: false, reason: `The check did not end within ${CHECK_SECONDS} s.` };
    return { solved: code === 0, reason: (stdout + stderr).trim() };
  } finally {
    await rm(copy, { recursive: true, force: true });
  }
}
