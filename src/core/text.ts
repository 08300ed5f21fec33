import { createHash } from "node:crypto";

/** What a tool keeps free, within its output limit, for its own remarks around the content. */
export const REMARK_CHARS = 300;

const CONTROLS_AND_BIDI = /[^\P{Cc}\n\t]|\p{Bidi_Control}/gu;

/** Drops a byte order mark, and throws where the bytes are not UTF-8 text, so that nothing is garbled in silence. */
export function decodeStrictly(bytes: Uint8Array): string {
  const text = new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  if (text.includes("\0")) throw new Error("it has NUL bytes, as UTF-16 and binary files do");
  return text;
}

/** The first characters of a text, never ending in half a surrogate pair. */
export function headOf(text: string, chars: number): string {
  return text.slice(0, chars).replace(/[\ud800-\udbff]$/, "");
}

export function tailOf(text: string, chars: number): string {
  return text.slice(text.length - chars).replace(/^[\udc00-\udfff]/, "");
}

export function clip(text: string, maxChars: number): string {
  return text.length <= maxChars ? text : `${headOf(text, maxChars - 1)}…`;
}

/** Keeps the start and the end, where a command says what it does and how it went. */
export function cutMiddle(text: string, maxChars: number, advice: string): string {
  if (text.length <= maxChars) return text;
  const gap = `\n[Too long: the middle is left out. ${advice}]\n`;
  const half = Math.floor((maxChars - gap.length) / 2);
  return headOf(text, half) + gap + tailOf(text, half);
}

/** As many of the leading lines as fit both limits. */
export function fitLines(lines: readonly string[], maxLines: number, maxChars: number): string[] {
  const kept: string[] = [];
  let chars = 0;
  for (const line of lines) {
    chars += line.length + 1;
    if (kept.length === maxLines || chars > maxChars) break;
    kept.push(line);
  }
  return kept;
}

export function countNewlines(text: string, from = 0, to = text.length): number {
  let count = 0;
  for (let at = text.indexOf("\n", from); at !== -1 && at < to; at = text.indexOf("\n", at + 1)) count++;
  return count;
}

export function countLines(text: string): number {
  return countNewlines(text) + (text === "" || text.endsWith("\n") ? 0 : 1);
}

/** The lines that `countLines` counts. */
export function splitAtBreaks(text: string): string[] {
  return text === "" ? [] : text.replace(/\n$/, "").split("\n");
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

export function formatBytes(bytes: number): string {
  if (bytes < 1024) return counted(bytes, "byte");
  const power = Math.min(Math.floor(Math.log2(bytes) / 10), 4);
  return `${Number((bytes / 1024 ** power).toFixed(1))} ${"KMGT"[power - 1]}B`;
}

/** A name with a line break or a control character in it, quoted so that it can't pass for two. */
export function oneLine(name: string): string {
  if (!/[\p{Cc}\p{Zl}\p{Zp}]/u.test(name)) return name;
  const escaped = (char: string): string => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return JSON.stringify(name).replace(/[\p{Cc}\p{Zl}\p{Zp}]/gu, escaped);
}

/** For approvals, where stripping would hide a part of what is about to run. */
export function revealControls(text: string): string {
  return text.replace(CONTROLS_AND_BIDI, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

/** An order that is the same in every locale. */
export function compareText(a: string, b: string): number {
  return a < b ? -1 : Number(a > b);
}

/** SHA-256, in hexadecimal. */
export function digestOf(content: string | Buffer): string {
  return createHash("sha256").update(content).digest("hex");
}

/** Text in a Markdown block, with a fence that nothing in it can close. */
export function fenced(text: string, language: string = ""): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = "`".repeat(longest + 1);
  return `${fence}${language}\n${text.replace(/\n$/, "")}\n${fence}`;
}

/** Timings, and with them the name of the kept output, differ between runs of a command that did just the same. */
export function withoutTimings(output: string): string {
  return output.replace(/duration_ms:? [\d.]+|\b\d+(\.\d+)? ?m?s\b|@output\/\w+\.log/g, "");
}

/** The first few names, and a count of the rest. */
export function listed(names: readonly string[], most: number = 10): string {
  const rest = names.length - most;
  return names.slice(0, most).join(", ") + (rest > 0 ? ` and ${rest} more` : "");
}

/** YYYY-MM-DD, as the Swedes write it. Unlike `toISOString` it is in local time. */
export function localDate(time: Date): string {
  return time.toLocaleDateString("sv");
}

/** The offset of the first line break from `offset` on, or else the text's end. */
export function lineEndAt(text: string, offset: number): number {
  const end = text.indexOf("\n", offset);
  return end < 0 ? text.length : end;
}

/** The first `count` lines, without the last one's line break. */
export function firstLines(text: string, count: number): string {
  return text.split("\n", count).join("\n");
}
