import { createInterface } from "node:readline/promises";

/** Asks on stderr and returns the trimmed answer, which is empty once the input has ended. */
export async function askLine(question: string, signal: AbortSignal): Promise<string> {
  // Not in raw mode, so that Ctrl-C stays a signal.
  const terminal = createInterface({ input: process.stdin, output: process.stderr, terminal: false });
  const closed = new Promise<string>((resolve) => terminal.once("close", () => resolve("")));
  const answer = await Promise.race([terminal.question(question, { signal }), closed]).finally(() => terminal.close());
  // The end of the input echoes no line break.
  if (process.stdin.readableEnded && process.stdin.isTTY) process.stderr.write("\n");
  return answer.trim();
}
