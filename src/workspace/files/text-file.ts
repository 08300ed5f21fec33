import type { Stats } from "node:fs";
import { open, readFile, stat } from "node:fs/promises";
import { ToolError } from "../../core/errors.js";
import { formatBytes } from "../../core/text.js";
import { isMissing } from "./paths.js";

/** The largest file that is held in memory, as `write` and `edit` must. */
export const MAX_LOADED_BYTES = 8 * 1024 * 1024;
const SNIFFED_BYTES = 8192;

export async function statIfPresent(path: string): Promise<Stats | undefined> {
  try {
    return await stat(path);
  } catch (error) {
    if (isMissing(error)) return undefined;
    throw error;
  }
}

/** Refuses what isn't a regular file before opening it, since opening a FIFO blocks, and then binary content. */
export async function requireTextFile(path: string, name: string, stats: Stats): Promise<void> {
  if (!stats.isFile()) throw new ToolError(`${name} is ${kindOf(stats)}, not a text file. Use another path.`);
  const file = await open(path);
  try {
    const { buffer, bytesRead } = await file.read(Buffer.alloc(SNIFFED_BYTES));
    if (buffer.subarray(0, bytesRead).includes(0)) {
      throw new ToolError(
        `${name} is a binary file of ${formatBytes(stats.size)}, or text whose encoding is not UTF-8, such as UTF-16. Use shell for it.`,
      );
    }
  } finally {
    await file.close();
  }
}

function kindOf(stats: Stats): string {
  if (stats.isDirectory()) return "a folder";
  if (stats.isFIFO()) return "a FIFO (named pipe)";
  return stats.isSocket() ? "a socket" : "a device";
}

export async function loadForChange(path: string, name: string, stats: Stats): Promise<Buffer> {
  await requireTextFile(path, name, stats);
  if (stats.size > MAX_LOADED_BYTES) {
    throw new ToolError(
      `${name} is ${formatBytes(stats.size)}, over the limit of ${formatBytes(MAX_LOADED_BYTES)}. Change it with shell.`,
    );
  }
  return readFile(path);
}

export function decodeText(bytes: Buffer): string {
  return new TextDecoder().decode(bytes);
}
