import { rm } from "node:fs/promises";
import { join } from "node:path";
import type { Config } from "../../config/schema.js";
import { CurbError } from "../../core/errors.js";
import { digestOf } from "../../core/text.js";
import type { Arm } from "../plan/arms.js";
import { type Cell, METRIC_NAMES, type Metrics } from "../results.js";
import { type Task, type Verdict, writeOut } from "../tasks/task.js";
import { runCheck } from "./check.js";
import { hidePaths } from "./hide-paths.js";
import { Meter } from "./meter.js";
import { shorten, TranscriptRecorder } from "./transcript.js";
import { pathWithLimits } from "./trial.js";
import type { Worker } from "./worker-handle.js";

const UNKNOWN = Object.fromEntries(METRIC_NAMES.map((name) => [name, null])) as Metrics;

export interface CellPlan {
  readonly arm: Arm;
  readonly config: Config;
  readonly task: Task;
  readonly seed: number;
}

/** The model or the command was not there to be tried, which says nothing about the arm. */
export class CellNotStartedError extends CurbError {
  override name = "CellNotStartedError";
}

export async function runCell(
  { arm, config, task, seed }: CellPlan,
  worker: Worker,
  timeoutSeconds: number,
  signal: AbortSignal,
): Promise<Cell> {
  const folder = join(worker.folder, "cell");
  const [workspace, home] = [join(folder, "project"), join(folder, "home")];
  const [meter, recorder] = [new Meter(), new TranscriptRecorder()];
  try {
    await writeOut(task, "files/", workspace);
    const order = {
      config: { ...config, cwd: workspace, seed },
      outside: arm.outside,
      prompt: task.prompt,
      tag: tagOf(arm.name, task.name, seed),
      home,
      path: await pathWithLimits(task.trial, join(folder, "bin")),
      timeoutMs: timeoutSeconds * 1000,
    };
    const outcome = await worker.run(order, signal, (event, atMs) => {
      meter.note(event, atMs);
      recorder.note(event);
    });
    if (outcome.type === "not_started") throw new CellNotStartedError(outcome.error);

    const { ending, wallMs, reply = "", error = "", log = "", backend = null } = outcome;
    const replied = ending === "reply" || ending === "max_steps" || ending === "loop_guard";
    const reason = ending === "timeout" ? `Timed out after ${timeoutSeconds} s.` : error;
    const verdict: Verdict = replied ? await runCheck(task, workspace, reply, signal) : { solved: false, reason };
    signal.throwIfAborted();
    const cell: Cell = {
      arm: arm.name,
      task: task.name,
      seed,
      solved: verdict.solved,
      stoppedByItself: ending === "reply",
      claimedSuccess: ending === "reply",
      testPassed: verdict.testPassed,
      ending,
      reason: shorten(verdict.reason),
      wallMs: Math.round(wallMs),
      ...(arm.outside ? UNKNOWN : meter.finish(wallMs)),
      server: config.server ?? null,
      backend,
      finishedAt: new Date().toISOString(),
      reply: shorten(reply),
      transcript: recorder.finish(log),
    };
    return { ...hidePaths(cell, { workspace, state: home, matrix: arm.outside?.folder }), arm: arm.name };
  } finally {
    await rm(folder, { recursive: true, force: true, maxRetries: 3 });
  }
}

/** Opens the cell's first message. A server's cache can't be emptied, but it matches no further than this line. */
function tagOf(...identity: readonly unknown[]): string {
  return `Job ${digestOf(JSON.stringify(identity)).slice(0, 6)}.`;
}
