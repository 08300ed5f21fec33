import { countLines, REMARK_CHARS } from "../../core/text.js";
import { decodeText } from "../../workspace/files/text-file.js";
import type { ToolContext } from "../tool.js";

/** A refusal quotes a file up to this size, which saves a slow model the step of reading it. */
const MAX_QUOTED_CHARS = 2000;

export function quotableChars(context: ToolContext): number {
  return Math.min(MAX_QUOTED_CHARS, context.maxOutputChars - REMARK_CHARS);
}

/** A small file's whole text, to put in a message. It counts as shown. */
export function quoteIfSmall(path: string, content: Buffer, context: ToolContext): string | undefined {
  if (content.length > quotableChars(context)) return undefined;
  const text = context.secrets.mask(decodeText(content));
  const lineCount = countLines(text);
  context.memory.noteShown(path, content, [1, lineCount], lineCount);
  return text;
}
