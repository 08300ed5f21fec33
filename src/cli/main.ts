#!/usr/bin/env node
import { CommanderError } from "commander";
import { codeOf, messageOf, UsageError } from "../core/errors.js";
import { EXIT } from "./exit-codes.js";
import { printableLine } from "./output/terminal-text.js";
import { buildProgram } from "./program.js";

const interruption = new AbortController();

// The first signal lets running commands be stopped and the turn end in order; a second one does not wait.
for (const name of ["SIGINT", "SIGTERM", "SIGHUP"]) {
  process.on(name, () => (interruption.signal.aborted ? process.exit(EXIT.interrupted) : interruption.abort()));
}
// Node lets a write past the limit on file size fail, but the exit hook of the locking library would die of the signal.
process.on("SIGXFSZ", () => {});
for (const stream of [process.stdout, process.stderr]) {
  stream.on("error", (error) => {
    interruption.abort();
    // A reader such as `head` may go away, but output that is lost in any other way is a failure.
    if (codeOf(error) === "EPIPE" || stream === process.stderr) return;
    process.stderr.write(`curb: Cannot write the output: ${printableLine(messageOf(error))}\n`);
    process.once("exit", () => process.exit(EXIT.failed));
  });
}

function report(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? EXIT.ok : EXIT.usage;
  if (interruption.signal.aborted) return EXIT.interrupted;
  process.stderr.write(`curb: ${printableLine(messageOf(error))}\n`);
  if (process.env.CURB_DEBUG) console.error(error);
  return error instanceof UsageError ? EXIT.usage : EXIT.failed;
}

try {
  await buildProgram(interruption.signal).parseAsync();
} catch (error) {
  process.exitCode = report(error);
}
