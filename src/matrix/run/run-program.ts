import { spawn } from "node:child_process";
import { once } from "node:events";
import type { Readable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { endWithProcess, stopGroup } from "../../workspace/process/process-group.js";

const MAX_KEPT_CHARS = 1024 ** 2;
/** How long output may keep coming after the end, before a process that left the group is assumed to hold the pipe. */
const DRAIN_MS = 300;

export interface RunProgramOptions {
  readonly cwd: string;
  readonly env: NodeJS.ProcessEnv;
  readonly input: string;
  readonly timeoutMs: number;
  readonly signal?: AbortSignal;
}

export interface ProgramResult {
  /** Null when a signal ended it. */
  readonly code: number | null;
  readonly timedOut: boolean;
  readonly wallMs: number;
  readonly stdout: string;
  readonly stderr: string;
}

/** Runs a program with no shell, and ends whatever it leaves in the background. Throws only if it can't start. */
export async function runProgram(
  [program = "", ...args]: readonly string[],
  { cwd, env, input, timeoutMs, signal }: RunProgramOptions,
): Promise<ProgramResult> {
  const started = performance.now();
  const child = spawn(program, args, { cwd, env, detached: true });
  await once(child, "spawn");
  const group = child.pid as number;
  endWithProcess(group);
  const [stdout, stderr] = [keepEnd(child.stdout), keepEnd(child.stderr)];
  const closed = once(child, "close");
  // A program need not read its input.
  child.stdin.on("error", () => {}).end(input);

  let timedOut = false;
  const timer = setTimeout(() => {
    timedOut = true;
    void stopGroup(group);
  }, timeoutMs);
  const [code] = await once(child, "exit", { signal }).catch(() => [null]);
  clearTimeout(timer);
  const wallMs = performance.now() - started;
  await stopGroup(group);
  await Promise.race([closed, sleep(DRAIN_MS)]);
  for (const stream of [child.stdout, child.stderr]) stream.destroy();
  return { code, timedOut, wallMs, stdout: stdout(), stderr: stderr() };
}

function keepEnd(stream: Readable): () => string {
  let text = "";
  stream.setEncoding("utf8").on("data", (chunk: string) => {
    text = (text + chunk).slice(-MAX_KEPT_CHARS);
  });
  return () => text;
}
