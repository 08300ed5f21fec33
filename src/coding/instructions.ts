import { createReadStream } from "node:fs";
import { realpath, stat } from "node:fs/promises";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { isInside } from "../workspace/files/paths.js";

const FILE = "AGENTS.md";
/** About 2,000 tokens, which every cold start has to read. */
const MAX_BYTES = 8192;

/** The workspace's instructions for the system prompt. A small context takes at most a byte for every two tokens. */
export async function readInstructions(
  workspace: string,
  contextSize: number,
  warn: (message: string) => void,
): Promise<string> {
  const path = await realpath(join(workspace, FILE)).catch(() => undefined);
  if (path === undefined) return "";
  const stats = await stat(path);
  if (!stats.isFile() || !isInside(await realpath(workspace), path)) {
    warn(`${FILE} is not read: it must be a file inside the workspace.`);
    return "";
  }
  const limit = Math.min(MAX_BYTES, Math.floor(contextSize / 2));
  const content = (await text(createReadStream(path, { end: limit - 1 }))).replaceAll("\r\n", "\n");
  if (stats.size <= limit) return content.trim();
  warn(`${FILE} has ${stats.size} bytes, and the model gets only the first ${limit}: shorten it.`);
  return content.replace(/\n[^\n]*$/, "").trim();
}
