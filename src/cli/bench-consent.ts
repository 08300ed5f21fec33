import { UsageError } from "../core/errors.js";
import { askLine } from "./ask-line.js";

const UNSANDBOXED = "curb bench runs the model's shell commands as you, with no sandbox and without asking about each";
const SANDBOXED = "curb bench runs the model's shell commands in the sandbox, but the checks that run its code as you";

/** Asks once, unless `--yes` has answered. */
export async function requireConsent(yes: boolean, sandboxed: boolean, signal: AbortSignal): Promise<void> {
  const risk = sandboxed ? SANDBOXED : UNSANDBOXED;
  if (!yes && !(process.stdin.isTTY && process.stderr.isTTY)) {
    throw new UsageError(`${risk}, and there is no terminal to ask on: add --yes to allow that.`);
  }
  process.stderr.write(`${risk}. They start in a temporary folder, but can reach all that you can.\n`);
  if (yes) return;
  const answer = await askLine("Go on? [y/N] ", signal);
  if (!/^y(es)?$/i.test(answer)) throw new UsageError("Nothing was run: answer y, or add --yes.");
}
