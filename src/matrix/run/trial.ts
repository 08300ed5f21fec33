import { mkdir, writeFile } from "node:fs/promises";
import { delimiter, join } from "node:path";
import { quoted } from "../../workspace/process/quote.js";
import { type Exercise, JUDGED, type Trial, type Verdict, writeOut } from "../tasks/task.js";
import { cellEnvironment } from "./environment.js";
import { type ProgramResult, runProgram } from "./run-program.js";

const MEMORY_KB = 1024 ** 2;
/** For code that waits, which uses no CPU time. */
const WALL_SECONDS = 120;

/**
 * Shell code. The limit is on CPU time, so that a busy machine changes no verdict. Python would take a file that was
 * rewritten within a second at the same size for the one in its cache.
 */
function limits({ cpuSeconds }: Trial): string {
  return `ulimit -c 0; ulimit -S -t ${cpuSeconds}; ulimit -d ${MEMORY_KB} 2>/dev/null; export PYTHONDONTWRITEBYTECODE=1`;
}

export async function runLimited(
  command: readonly string[],
  trial: Trial,
  cwd: string,
  signal: AbortSignal,
): Promise<ProgramResult> {
  // The shell stays, to say that a limit ended the command.
  const words = ["/bin/sh", "-c", `${limits(trial)}; "$@"; exit`, "sh", ...command];
  const options = { cwd, env: cellEnvironment(), input: "", timeoutMs: WALL_SECONDS * 1000, signal };
  const result = await runProgram(words, options);
  signal.throwIfAborted();
  return result;
}

/** Puts the tests back as the set has them, adds the hidden ones, and runs those. */
export async function runJudge(
  task: Pick<Exercise, "items" | "trial">,
  workspace: string,
  signal: AbortSignal,
): Promise<Verdict> {
  await writeOut(task, "judge/", workspace);
  const { code, timedOut, stdout, stderr } = await runLimited(task.trial.judge, task.trial, workspace, signal);
  if (code === 0 && stdout.includes(JUDGED)) return { solved: true, reason: "" };
  if (timedOut) return { solved: false, reason: `The tests did not end within ${WALL_SECONDS} s.` };
  return { solved: false, reason: stderr.trim() || "The code exited before the tests had run." };
}

/** A PATH under which the task's test command has the same limits, whichever harness runs it. Uses `folder`. */
export async function pathWithLimits(trial: Trial | undefined, folder: string): Promise<string> {
  const path = process.env.PATH ?? "";
  const [program, ...args] = trial?.test ?? [];
  if (!trial || !program) return path;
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
