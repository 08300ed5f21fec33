import { fstatSync } from "node:fs";
import { addAbortSignal } from "node:stream";
import { type ConfigSources, loadConfig } from "../config/load.js";
import { messageOf, UsageError } from "../core/errors.js";
import { decodeStrictly, formatBytes } from "../core/text.js";
import { warn } from "./output/terminal-text.js";

/** More than any context holds. */
const MAX_INPUT_BYTES = 8 * 1024 ** 2;

/** The task as typed, with standard input where it asks for that. */
export async function readTask(
  typed: string | undefined,
  sources: ConfigSources,
  signal: AbortSignal,
): Promise<string | undefined> {
  if (typed === "-") return readInput(signal);
  if (!loadConfig({ ...sources, warn: undefined }).stdin) {
    if (isPiped()) warn("Standard input is not read: add --stdin to make it part of the task.");
    return typed;
  }
  const input = (await readInput(signal)).trimEnd();
  if (input === "") warn("Standard input is empty.");
  return typed && input ? `${typed}\n\nInput:\n"""\n${input}\n"""` : (typed ?? (input || undefined));
}

/** Programs that start curb hand it a socket that they may never write to, so that doesn't count. */
function isPiped(): boolean {
  const input = fstatSync(0);
  return input.isFIFO() || (input.isFile() && input.size > 0);
}

async function readInput(signal: AbortSignal): Promise<string> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of addAbortSignal(signal, process.stdin)) {
    bytes += chunk.length;
    if (bytes > MAX_INPUT_BYTES)
      throw new UsageError(`Standard input is over ${formatBytes(MAX_INPUT_BYTES)}: put it in a file and name that.`);
    chunks.push(chunk);
  }
  try {
    return decodeStrictly(Buffer.concat(chunks)).replaceAll("\r\n", "\n");
  } catch (error) {
    throw new UsageError(`Cannot read standard input as UTF-8 text (${messageOf(error)}): convert it, as iconv does.`);
  }
}
