import { readFileSync } from "node:fs";
import type { z } from "zod";
import { messageOf, UsageError } from "../core/errors.js";
import { isRecord } from "../core/json.js";

/** Reads a JSON object whose `version` is at most `newest`. `fix` ends the message of a failure. */
export function readVersioned<Content>(path: string, schema: z.ZodType<Content>, newest: number, fix: string): Content {
  let content: unknown;
  try {
    // The decoder drops a byte order mark.
    content = JSON.parse(new TextDecoder().decode(readFileSync(path)));
  } catch (error) {
    // The parser's message may quote the file, and with it a key.
    throw new UsageError(`Cannot read ${path} as JSON (${messageOf(error).replace(/, (\.\.\.)?".*/s, "")}): ${fix}.`);
  }
  if (isRecord(content) && typeof content.version === "number" && content.version > newest) {
    throw new UsageError(`${path} has version ${content.version}, but this curb reads up to ${newest}: upgrade curb.`);
  }
  const parsed = schema.safeParse(content);
  if (parsed.success) return parsed.data;
  const { path: keys, message } = parsed.error.issues[0] as z.core.$ZodIssue;
  throw new UsageError(`${keys.length > 0 ? `"${keys.join(".")}" in ` : ""}${path} is wrong (${message}): ${fix}.`);
}
