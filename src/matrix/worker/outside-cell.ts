import { mkdir } from "node:fs/promises";
import { CurbError, messageOf } from "../../core/errors.js";
import { fillIn, type OutsideHarness, uses } from "../plan/outside-harness.js";
import { type ProgramResult, runProgram } from "../run/run-program.js";
import type { Ended, Order, Reporter } from "./protocol.js";

/** Enough for a slow CPU to read a long system prompt. */
const WARM_UP_MS = 30 * 60_000;

/** One run of an outside harness. Throws only if its program can't be started or warmed up. */
export async function runOutsideCell(
  { config, prompt, test = "", sources = [], home, timeoutMs }: Order,
  harness: OutsideHarness,
  report: Reporter,
): Promise<Ended> {
  const { server = "", model = "", seed, cwd } = config;
  const values = { prompt, server, model, seed: String(seed), home, matrix: harness.folder };
  const own = Object.entries(harness.env).map(([name, value]) => [name, fillIn(value, values)]);
  const task = { BENCH_TEST: test, BENCH_SOURCES: sources.join("\n") };
  // Should the command be another curb, its sessions stay out of the user's list too.
  const env = { ...process.env, ...task, CURB_HOME: home, ...Object.fromEntries(own) };
  const input = uses(harness, "prompt") ? "" : prompt;
  await mkdir(home, { recursive: true });

  const run = (words: readonly string[], stdin: string, limitMs: number): Promise<ProgramResult> => {
    const command = words.map((word) => fillIn(word, values));
    return runProgram(command, { cwd, env, input: stdin, timeoutMs: limitMs }).catch((error: unknown) => {
      throw new CurbError(`Cannot start ${command[0]} (${messageOf(error)}): install it, or give its full path.`);
    });
  };
  if (harness.warmUp) {
    const { code, timedOut, stderr } = await run(harness.warmUp, "", WARM_UP_MS);
    const cause = timedOut ? "it ran out of time" : stderr.trim().split("\n").at(-1) || `exit code ${code}`;
    if (code !== 0) throw new CurbError(`The "warmUp" command failed (${cause}): mend that.`);
  }

  report({ type: "started" });
  const { code, timedOut, wallMs, stdout, stderr } = await run(harness.command, input, timeoutMs);
  const result = { type: "ended", wallMs: Math.min(wallMs, timeoutMs), reply: stdout.trim(), log: stderr } as const;
  if (timedOut) return { ...result, ending: "timeout" };
  if (code === 0) return { ...result, ending: "reply" };
  return {
    ...result,
    ending: "crash",
    error: code === null ? "A signal ended the command." : `The command exited with ${code}.`,
  };
}
