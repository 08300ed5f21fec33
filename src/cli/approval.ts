import { createInterface } from "node:readline/promises";
import type { Approval, ApprovalRequest } from "../tools/toolbox.js";
import { revealControls } from "./output/terminal-text.js";

/** Anything but a yes or a no is a refusal with a reason for the model. */
export async function askOnTerminal(request: ApprovalRequest, signal: AbortSignal): Promise<Approval> {
  // After Ctrl-D, or a task read from the terminal, no answer can come.
  if (process.stdin.readableEnded) return { allow: false };
  const { tool, subject, change, reason } = request;
  process.stderr.write(revealControls(`\n${tool}: ${subject}\n${change ? `${change}\n` : ""}${reason}\n`));
  // Not in raw mode, so that Ctrl-C stays a signal.
  const terminal = createInterface({ input: process.stdin, output: process.stderr, terminal: false });
  try {
    const closed = new Promise<string>((resolve) => terminal.once("close", () => resolve("")));
    const answer = (
      await Promise.race([terminal.question("Allow? [y/N, or say why not] ", { signal }), closed])
    ).trim();
    if (/^y(es)?$/i.test(answer)) return { allow: true };
    return /^(no?)?$/i.test(answer) ? { allow: false } : { allow: false, reason: answer };
  } finally {
    terminal.close();
  }
}
