import { clip, fitLines, oneLine } from "../../core/text.js";
import type { StackFrame, TestFailure } from "./report.js";

/** Failures that seem to have one cause. */
export type Alike = [TestFailure, ...TestFailure[]];

const MAX_ID_CHARS = 200;
const MAX_LINE_CHARS = 400;
const MAX_CODE_CHARS = 140;
const MAX_MESSAGE_CHARS = 2000;
const MAX_PRINTED_CHARS = 2000;
const MAX_FRAMES = 6;
/** What the second and later failures of one cause may cost together. */
const MAX_VARIANT_CHARS = 420;
const MAX_VARIANTS = 10;
const MAX_NAMES_CHARS = 120;
const VALUES = /(?<!\w)'[^'\n]*'|"[^"\n]*"|\b0x[0-9a-f]+|-?\d[\d.]*/g;

/** Failures are alike where they were raised at one place below the test, or differ only in numbers and strings. */
export function groupByCause(failures: readonly TestFailure[]): Alike[] {
  const groups = new Map<string, Alike>();
  for (const failure of failures) {
    const { frames, message } = failure;
    const below = frames.length > 1 && frames[0];
    const text = below ? (message.split("\n", 1)[0] as string) : message;
    const shape = text.replace(VALUES, "0").replace(/0(?:, 0)+/g, "0");
    const key = below ? `${below.path}:${below.line} ${shape}` : shape;
    if (!groups.get(key)?.push(failure)) groups.set(key, [failure]);
  }
  return [...groups.values()];
}

/** The first failure in full, and of the others only how they differ. The id and the values get their room first. */
export function describeAlike([first, ...others]: Alike, maxChars: number): string {
  const title = `FAILED ${clip(oneLine(first.id), Math.min(MAX_ID_CHARS, Math.max(maxChars / 3, 20)))}`;
  const tally = others.length > 0 ? [`  ${others.length} more like it`] : [];
  const room = maxChars - charsOf([title, ...tally]);
  const frames = fitFrames(first.frames, Math.max(room / 2, room - 2 * first.message.length));
  const message = fitText(first.message, Math.min(room - charsOf(frames), MAX_MESSAGE_CHARS));
  const lines = [title, ...message, ...frames];
  const left = (): number => maxChars - charsOf([...lines, ...tally]);
  const printed = fitText(`It printed:\n${first.printed ?? ""}`, Math.min(left(), MAX_PRINTED_CHARS));
  if (first.printed && printed.length > 1) lines.push(...printed);
  if (others.length > 0) lines.push(tally[0] + describeOthers(first, others, left()));
  return lines.join("\n");
}

/** As many ids as fit, and a count of the rest. */
export function listIds(ids: readonly string[], maxChars: number): string {
  const names = ids.slice(0, maxChars).map((id) => ` ${clip(oneLine(id), Math.min(MAX_ID_CHARS, maxChars))}`);
  const shown = names.slice(0, Math.max(fitLines(names, ids.length, maxChars).length, 1));
  return shown.join(",").trimStart() + (shown.length < ids.length ? ` and ${ids.length - shown.length} more` : "");
}

function describeOthers(first: TestFailure, others: readonly TestFailure[], room: number): string {
  const linesOf = (message: string): string[] => message.split("\n").map((line) => line.trim());
  const known = new Set(linesOf(first.message));
  const differenceOf = (message: string): string[] => linesOf(message).filter((line) => !known.has(line));
  const differing = others.filter(({ message }) => differenceOf(message).length > 0).slice(0, MAX_VARIANTS);
  const variants = differing.map(({ id, message, frames }) => {
    const place = frames.at(-1)?.path === first.frames.at(-1)?.path && frames.at(-1);
    const name = `${oneLine(shortId(id, first.id))}${place ? ` (line ${place.line})` : ""}`;
    return clip(`    ${name}: ${differenceOf(message).join("; ").replace(/\s+/g, " ")}`, MAX_VARIANT_CHARS / 2);
  });
  const shown = fitLines(variants, MAX_VARIANTS, Math.min(room - ", such as:".length, MAX_VARIANT_CHARS));
  if (shown.length > 0) return `${shown.length < others.length ? ", such as" : ""}:\n${shown.join("\n")}`;
  const ids = others.map(({ id }) => shortId(id, first.id));
  const names = `: ${listIds(ids, MAX_NAMES_CHARS)}`;
  return names.length <= room ? names : "";
}

/** Leaves out the file or suite that an id shares with the one above it. */
function shortId(id: string, above: string): string {
  const parent = /^.*(?:::| > )|^[\w.]+\./.exec(above)?.[0];
  return parent && id.startsWith(parent) ? id.slice(parent.length) : id;
}

/** The innermost frames, and the outermost, which is the test's. Source lines go first where room is short. */
function fitFrames(frames: readonly StackFrame[], maxChars: number): string[] {
  const lineOf = ({ path, line, name, code }: StackFrame, withCode: boolean): string =>
    `  at ${oneLine(path)}:${line}${name ? ` in ${name}` : ""}${code && withCode ? `: ${clip(code, MAX_CODE_CHARS)}` : ""}`;
  for (let count = Math.min(frames.length, MAX_FRAMES); count > 0; count--) {
    const kept = count > 1 ? [...frames.slice(0, count - 1), ...frames.slice(-1)] : frames.slice(0, 1);
    for (const withCode of [count, 1, 0]) {
      const lines = kept.map((frame, at) => lineOf(frame, at < withCode));
      if (charsOf(lines) <= maxChars) return lines;
    }
  }
  return [];
}

/** Indented lines. A long diff loses its unchanged lines first, and any other text its middle. */
function fitText(text: string, maxChars: number): string[] {
  const all = text.split("\n").filter((line) => line.trim() !== "");
  const indented = (width: number): string[] => all.map((line) => `  ${clip(line, Math.max(width - 3, 8))}`);
  const whole = indented(Math.max(MAX_LINE_CHARS, Math.floor(maxChars / all.length)));
  if (charsOf(whole) <= maxChars) return whole;
  // One long value must not crowd out the other.
  let lines = indented(Math.min(MAX_LINE_CHARS, Math.floor((maxChars - 4) / Math.min(all.length, 3))));
  if (charsOf(lines) <= maxChars) return lines;
  if (lines.some((line) => /^ +[-+] /.test(line))) lines = lines.filter((line) => /^ {2}\S|^ +[-+] /.test(line));
  if (charsOf(lines) <= maxChars) return lines;
  const head = fitLines(lines, lines.length, (maxChars - 4) * 0.75);
  const tail = fitLines(lines.slice(head.length).reverse(), lines.length, maxChars - 4 - charsOf(head)).reverse();
  return maxChars < 4 ? [] : [...head, "  …", ...tail];
}

function charsOf(lines: readonly string[]): number {
  return lines.reduce((sum, line) => sum + line.length + 1, 0);
}
