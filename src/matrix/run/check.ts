import { existsSync } from "node:fs";
import { mkdtemp, realpath, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type Task, writeOut } from "../plan/tasks.js";
import { cellEnvironment } from "./environment.js";
import { runProgram } from "./run-program.js";

const CHECK_SECONDS = 60;

export interface Verdict {
  readonly solved: boolean;
  readonly reason: string;
}

/** Runs the check from a copy of the task that is on disk only now, after the cell's processes have ended. */
export async function runCheck(task: Task, workspace: string, reply: string, signal: AbortSignal): Promise<Verdict> {
  if (!existsSync(workspace)) return { solved: false, reason: "The workspace was deleted." };
  const copy = await realpath(await mkdtemp(join(tmpdir(), "curb-check-")));
  try {
    await writeOut(task, "", copy);
    const { code, timedOut, stdout, stderr } = await runProgram([process.execPath, join(copy, "check.mjs")], {
      cwd: workspace,
      env: cellEnvironment(),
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
