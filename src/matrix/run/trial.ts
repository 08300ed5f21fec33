import { mkdir, writeFile } from "node:fs/promises";
import { delimiter, join } from "node:path";
import { parseJson } from "../../core/json.js";
import { counted } from "../../core/text.js";
import { quoted } from "../../workspace/process/quote.js";
import { type Exercise, JUDGED, type TaskVerdict, type Trial, writeOut } from "../tasks/task.js";
import { activation, cellEnvironment, listedVariables } from "./environment.js";
import { type ProgramResult, runProgram } from "./run-program.js";

const KB_IN_GB = 1024 ** 2;
/** For code that waits, which uses no CPU time. */
const WALL_SECONDS = 120;

export interface TrialResult extends TaskVerdict {
  readonly timedOut?: boolean;
  /** The ids of the tests that passed, if the judge lists them. */
  readonly passed?: readonly string[];
}

/**
 * Shell code. The limit is on CPU time, so that a busy machine changes no verdict. Python would take a file that was
 * rewritten within a second at the same size for the one in its cache.
 */
function limits({ cpuSeconds, memoryGb = 1 }: Trial): string {
  return `ulimit -c 0; ulimit -S -t ${cpuSeconds}; ulimit -d ${memoryGb * KB_IN_GB} 2>/dev/null; export PYTHONDONTWRITEBYTECODE=1`;
}

export async function runLimited(
  command: readonly string[],
  trial: Trial,
  cwd: string,
  signal: AbortSignal,
): Promise<ProgramResult> {
  // The shell stays, to say that a limit ended the command.
  const words = ["/bin/sh", "-c", `${limits(trial)}; "$@"; exit`, "sh", ...command];
  const env = { ...cellEnvironment(), ...listedVariables(trial.variables), ...activation(cwd) };
  const options = { cwd, env, input: "", timeoutMs: WALL_SECONDS * 1000, signal };
  const result = await runProgram(words, options);
  signal.throwIfAborted();
  return result;
}

/** Puts the tests back as the set has them, adds the hidden ones, and runs those. */
export async function runJudge(
  task: Pick<Exercise, "items" | "trial">,
  workspace: string,
  signal: AbortSignal,
): Promise<TrialResult> {
  await writeOut(task, "judge/", workspace);
  const { code, timedOut, stdout, stderr } = await runLimited(task.trial.judge, task.trial, workspace, signal);
  if (timedOut) return { solved: false, timedOut, reason: `The tests did not end within ${WALL_SECONDS} s.` };
  const unfinished = { solved: false, reason: stderr.trim() || "The code exited before the tests had run." };
  if (code !== 0 || !stdout.includes(JUDGED)) return unfinished;
  if (!task.trial.listsTests) return { solved: true, reason: "" };

  const passed = parseJson(stdout.slice(stdout.indexOf(JUDGED) + JUDGED.length));
  if (!Array.isArray(passed) || passed.length === 0) return unfinished;
  const passing = new Set(passed);
  const missing = task.trial.mustPass?.filter((id) => !passing.has(id)) ?? [];
  const reason = missing.length > 0 ? `${counted(missing.length, "test")} did not pass: ${missing.join(", ")}` : "";
  return { solved: missing.length === 0, reason, passed };
}

/** A PATH under which the task's test command has the same limits, whichever harness runs it. Uses `folder`. */
export async function pathWithLimits(
  trial: Trial | undefined,
  folder: string,
  path = process.env.PATH ?? "",
): Promise<string> {
  const [program, ...args] = trial?.test ?? [];
  if (!trial || !program || program.includes("/")) return path;
  const script = [
    "#!/bin/sh",
    `real=$(PATH=${quoted(path)}; command -v ${program})`,
    `[ "$*" = ${quoted(args.join(" "))} ] || exec "$real" "$@"`,
    `${limits(trial)}; "$real" "$@"; exit`,
  ];
  await mkdir(folder, { recursive: true });
  await writeFile(join(folder, program), `${script.join("\n")}\n`, { mode: 0o755 });
  return folder + delimiter + path;
}
