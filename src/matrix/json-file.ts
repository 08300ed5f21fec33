import { readFileSync } from "node:fs";
import { z } from "zod";
import { messageOf, UsageError } from "../core/errors.js";
import { isRecord } from "../core/json.js";
import { parseStrictJson } from "../core/strict-json.js";
import { decodeStrictly } from "../core/text.js";

/** With no byte order mark, and with plain line ends. */
export function readText(path: string): string {
  try {
    return decodeStrictly(readFileSync(path)).replaceAll("\r\n", "\n");
  } catch (error) {
    throw new UsageError(`Cannot read ${path} as UTF-8 text (${messageOf(error)}).`);
  }
}

/** `where` names the text's place, and `fix` ends the message of a failure. */
export function parseChecked<Content>(text: string, where: string, schema: z.ZodType<Content>, fix: string): Content {
  const parsed = schema.safeParse(parseStrictJson(text, where, fix));
  if (parsed.success) return parsed.data;
  const { path: keys, message } = parsed.error.issues[0] as z.core.$ZodIssue;
  throw new UsageError(`${keys.length > 0 ? `"${keys.join(".")}" in ` : ""}${where} is wrong (${message}): ${fix}.`);
}

/** Reads a JSON object whose `version` is at most `newest`. */
export function readVersioned<Content>(path: string, schema: z.ZodType<Content>, newest: number, fix: string): Content {
  const known = z.preprocess((content) => {
    if (isRecord(content) && typeof content.version === "number" && content.version > newest) {
      throw new UsageError(
        `${path} has version ${content.version}, but this curb reads up to ${newest}: upgrade curb.`,
      );
    }
    return content;
  }, schema);
  return parseChecked(readText(path), path, known, fix);
}
