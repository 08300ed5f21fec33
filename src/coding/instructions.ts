import { createReadStream } from "node:fs";
import { lstat, realpath, stat } from "node:fs/promises";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { codeOf, messageOf } from "../core/errors.js";
import { isInside } from "../workspace/files/paths.js";
import type { Secrets } from "../workspace/secrets/filter.js";
import { isSecret } from "../workspace/secrets.js";

/** Every cold start has to read these: about 2,000 tokens, or more where the context is large. */
const LEAST_LIMIT_BYTES = 8192;

export interface InstructionSources {
  /** The folder of the user's config. */
  readonly userFolder?: string;
  readonly workspace: string;
  readonly contextSize: number;
  readonly secrets: Secrets;
  readonly warn: (message: string) => void;
}

/** Paragraphs for the system prompt: the user's instructions, then the project's. */
export async function readInstructions({
  userFolder,
  workspace,
  contextSize,
  secrets,
  warn,
}: InstructionSources): Promise<string[]> {
  const limit = Math.floor(Math.max(Math.min(LEAST_LIMIT_BYTES, contextSize / 2), contextSize / 4));
  const read = (path: string, within?: string): Promise<string> =>
    readFile(path, within, limit, warn).catch((error: unknown) => {
      const cause =
        codeOf(error) === "ERR_ENCODING_INVALID_ENCODED_DATA" ? "its encoding is not UTF-8" : messageOf(error);
      if (codeOf(error) !== "ENOENT") warn(`${path} is not read: ${cause}.`);
      return "";
    });
  const hasOwn = await lstat(join(workspace, "AGENTS.md")).catch(() => false);
  const project = await read(join(workspace, hasOwn ? "AGENTS.md" : "CLAUDE.md"), workspace);
  const user = !userFolder || userFolder === workspace ? "" : await read(join(userFolder, "AGENTS.md"));
  return [user && `The user's instructions:\n${user}`, project && `The project's instructions:\n${project}`]
    .filter(Boolean)
    .map(secrets.mask);
}

async function readFile(
  path: string,
  within: string | undefined,
  limit: number,
  warn: InstructionSources["warn"],
): Promise<string> {
  const target = await realpath(path);
  const stats = await stat(target);
  if (!stats.isFile()) throw new Error("it is not a file");
  if (within && !isInside(await realpath(within), target)) throw new Error("it leads out of the workspace");
  if (isSecret(target)) throw new Error("it leads to a file of secrets");
  const whole = stats.size <= limit;
  const bytes = await buffer(createReadStream(target, { end: limit - 1 }));
  const text = new TextDecoder("utf-8", { fatal: true }).decode(bytes, { stream: !whole }).replaceAll("\r\n", "\n");
  if (whole) return text.trim();
  warn(`${path} has ${stats.size} bytes, and the model gets only the first ${limit}: shorten it.`);
  return text.replace(/\n[^\n]*$/, "").trim();
}
