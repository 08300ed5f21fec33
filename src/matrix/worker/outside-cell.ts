import { mkdir } from "node:fs/promises";
import { CurbError, messageOf } from "../../core/errors.js";
import { fillIn, type OutsideHarness, uses } from "../plan/outside-harness.js";
import { runProgram } from "../run/run-program.js";
import type { Ended, Order, Report } from "./protocol.js";

/** One run of an outside harness. Throws only if its program can't be started. */
export async function runOutsideCell(
  { config, prompt, tag, home, timeoutMs }: Order,
  harness: OutsideHarness,
  report: (message: Report) => void,
): Promise<Ended> {
  const { server = "", model = "", seed, cwd } = config;
  const values = { prompt: `${tag}\n\n${prompt}`, server, model, seed: String(seed), home, matrix: harness.folder };
  const command = harness.command.map((word) => fillIn(word, values));
  const own = Object.entries(harness.env).map(([name, value]) => [name, fillIn(value, values)]);
  // Should the command be another curb, its sessions stay out of the user's list too.
  const env = { ...process.env, CURB_HOME: home, ...Object.fromEntries(own) };
  const input = uses(harness, "prompt") ? "" : values.prompt;
  await mkdir(home, { recursive: true });

  report({ type: "started" });
  const { code, timedOut, wallMs, stdout, stderr } = await runProgram(command, { cwd, env, input, timeoutMs }).catch(
    (error: unknown) => {
      throw new CurbError(`Cannot start ${command[0]} (${messageOf(error)}): install it, or give its full path.`);
    },
  );
  const result = { type: "ended", wallMs: Math.min(wallMs, timeoutMs), reply: stdout.trim(), log: stderr } as const;
  if (timedOut) return { ...result, ending: "timeout" };
  if (code === 0) return { ...result, ending: "reply" };
  return {
    ...result,
    ending: "crash",
    error: code === null ? "A signal ended the command." : `The command exited with ${code}.`,
  };
}
