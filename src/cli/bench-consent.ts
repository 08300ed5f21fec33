import { UsageError } from "../core/errors.js";
import { askLine } from "./ask-line.js";

const RISKS = {
  unsandboxed: "curb bench runs the model's shell commands as you, with no sandbox and without asking about each",
  sandboxed: "curb bench runs the model's shell commands in the sandbox, but the checks that run its code as you",
  proofs: "curb bench runs the tasks' tests, and the build scripts of their packages, as you",
};

/** Asks once, unless `--yes` has answered. */
export async function requireConsent(yes: boolean, run: keyof typeof RISKS, signal: AbortSignal): Promise<void> {
  const risk = RISKS[run];
  if (!yes && !(process.stdin.isTTY && process.stderr.isTTY)) {
    throw new UsageError(`${risk}, and there is no terminal to ask on: add --yes to allow that.`);
  }
  process.stderr.write(`${risk}. They start in a temporary folder, but can reach all that you can.\n`);
  if (yes) return;
  const answer = await askLine("Go on? [y/N] ", signal);
  if (!/^y(es)?$/i.test(answer)) throw new UsageError("Nothing was run: answer y, or add --yes.");
}
