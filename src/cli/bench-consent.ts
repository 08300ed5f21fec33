import { UsageError } from "../core/errors.js";
import { askLine } from "./ask-line.js";

const RISK = "curb bench runs the model's shell commands as you, with no sandbox and without asking about each";

/** Asks once, unless `--yes` has answered. */
export async function requireConsent(yes: boolean, signal: AbortSignal): Promise<void> {
  if (!yes && !(process.stdin.isTTY && process.stderr.isTTY)) {
    throw new UsageError(`${RISK}, and there is no terminal to ask on: add --yes to allow that.`);
  }
  process.stderr.write(`${RISK}. They start in a temporary folder, but can reach all that you can.\n`);
  if (yes) return;
  const answer = await askLine("Go on? [y/N] ", signal);
  if (!/^y(es)?$/i.test(answer)) throw new UsageError("Nothing was run: answer y, or add --yes.");
}
