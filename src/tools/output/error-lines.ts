import { clip } from "../../core/text.js";

const ERROR_WORDS =
  /(?:error|exception)\b|\b(?:errors|fail(?:s|ed|ures?|ing)?|fatal|panic(?:ked)?|traceback|denied|not ok|not found|err!)(?!\w)|[✗✖✘]/i;
const MAX_LINE_CHARS = 200;
/** Bounds the time spent on a log in which every line is an error. */
const MAX_EXAMINED = 10_000;

export function looksLikeError(line: string): boolean {
  return ERROR_WORDS.test(line);
}

/** The first lines that tell of an error, within `maxChars`. Of those that differ only in numbers, three at most. */
export function errorLines(text: string, maxChars: number): string[] {
  const words = new RegExp(ERROR_WORDS, "gi");
  const lines: string[] = [];
  const alike = new Map<string, number>();
  let room = maxChars;
  for (let examined = 0; examined < MAX_EXAMINED; examined++) {
    const at = words.exec(text)?.index;
    if (at === undefined) break;
    const start = Math.max(text.lastIndexOf("\n", at) + 1, at - MAX_LINE_CHARS / 2);
    words.lastIndex = text.indexOf("\n", at) + 1 || text.length;
    const line = clip(text.slice(start, words.lastIndex).trimEnd(), Math.min(MAX_LINE_CHARS, maxChars - 1));
    const shape = line.replace(/\d+/g, "0");
    const count = (alike.get(shape) ?? 0) + 1;
    alike.set(shape, count);
    if (count > 3) continue;
    room -= line.length + 1;
    if (room < 0) break;
    lines.push(line);
  }
  return lines;
}
