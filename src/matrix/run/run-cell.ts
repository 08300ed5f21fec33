import { rm } from "node:fs/promises";
import { join } from "node:path";
import { secretsFor } from "../../assembly/guards.js";
import type { Config } from "../../config/schema.js";
import { CurbError } from "../../core/errors.js";
import { secretsInSettings } from "../../workspace/secrets/values.js";
import type { Arm } from "../plan/arms.js";
import { type Cell, METRIC_NAMES, type Metrics } from "../results.js";
import { layOut } from "../tasks/lay-out.js";
import type { BenchTask, TaskVerdict } from "../tasks/task.js";
import { commandLine } from "../tasks/test-command.js";
import { runTaskCheck } from "./check.js";
import { activation, listedVariables } from "./environment.js";
import { hidePaths } from "./hide-paths.js";
import { Meter } from "./meter.js";
import { shorten, TranscriptRecorder } from "./transcript.js";
import { pathWithLimits } from "./trial.js";
import type { Worker } from "./worker-handle.js";

/** As an arm's `check`, it stands for each task's own test. */
const TASK_TEST = "{test}";
const UNKNOWN = Object.fromEntries(METRIC_NAMES.map((name) => [name, null])) as Metrics;

export interface CellPlan {
  readonly arm: Arm;
  readonly config: Config;
  readonly task: BenchTask;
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
    await layOut(task, workspace, signal);
    const secrets = secretsFor({ config: { ...config, cwd: workspace } });
    secrets.add(secretsInSettings(JSON.stringify([arm.outside, config.mcpServers], null, 1)));
    secrets.refresh();
    const variables = listedVariables(arm.variables);
    const test = task.trial?.test && commandLine(task.trial.test);
    const python = activation(workspace);
    const order = {
      config: {
        ...config,
        check: config.check === TASK_TEST ? test : config.check,
        cwd: workspace,
        seed,
      },
      outside: arm.outside,
      bare: arm.bare === true,
      prompt: task.prompt,
      test,
      sources: task.trial?.sources,
      hidden: task.trial?.hidden,
      home,
      path: await pathWithLimits(task.trial, join(folder, "bin"), python.PATH),
      variables: { ...variables, ...python },
      timeoutMs: timeoutSeconds * 1000,
    };
    const outcome = await worker.run(order, signal, (event, atMs) => {
      meter.note(event, atMs);
      recorder.note(event);
    });
    if (outcome.type === "not_started") throw new CellNotStartedError(secrets.mask(outcome.error));

    const { ending, wallMs, reply = "", error = "", log = "", backend = null } = outcome;
    const replied = ending === "reply" || ending === "max_steps" || ending === "loop_guard";
    const reason = ending === "timeout" ? `Timed out after ${timeoutSeconds} s.` : error;
    const verdict: TaskVerdict = replied
      ? await runTaskCheck(task, workspace, reply, signal, variables)
      : { solved: false, reason };
    signal.throwIfAborted();
    secrets.refresh(true);
    const cell: Cell = {
      arm: arm.name,
      task: task.name,
      seed,
      solved: verdict.solved,
      stoppedByItself: ending === "reply",
      claimedSuccess: ending === "reply" && (outcome.verdict ?? "done") === "done",
      verdict: outcome.verdict,
      testPassed: verdict.testPassed,
      ending,
      reason: shorten(secrets.mask(verdict.reason)),
      wallMs: Math.round(wallMs),
      waitedMs: outcome.waitedMs,
      ...(arm.outside ? UNKNOWN : meter.finish(wallMs)),
      attempts: meter.attempts,
      server: config.server ?? null,
      backend,
      finishedAt: new Date().toISOString(),
      reply: shorten(secrets.mask(reply)),
      transcript: recorder.finish(log, secrets),
    };
    return { ...hidePaths(cell, { workspace, state: home, matrix: arm.outside?.folder }), arm: arm.name };
  } finally {
    await rm(folder, { recursive: true, force: true, maxRetries: 3 });
  }
}
