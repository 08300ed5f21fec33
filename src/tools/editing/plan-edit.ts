import { countNewlines } from "../text.js";
import { findExact, findLoose, type Span, trimBlanks } from "./find-spans.js";
import { type Line, reindent, splitLines } from "./reindent.js";

export interface Splice extends Span {
  readonly inserted: string;
}

export interface EditPlan {
  readonly matches: readonly Span[];
  /** Present when there is one match and the replacement's indentation is clear. */
  readonly splice?: Splice;
}

/** Works out an edit on byte strings: an exact match first, else one that differs only in whitespace. */
export function planEdit(text: string, old: string, replacement: string): EditPlan {
  const exact = findExact(text, old);
  const [only] = exact;
  if (exact.length > 1) return { matches: exact };
  if (only) {
    // Too little indentation still matches exactly, but would leave added lines too shallow.
    const underIndented = /^[ \t]/.test(old) && replacement.includes("\n") && indentBefore(text, only.start);
    const loose =
      underIndented && findLoose(text, old).find(({ start, end }) => start >= only.start && end <= only.end);
    const splice = loose
      ? looseSplice(text, loose, old, replacement)
      : { ...only, inserted: withEndingsAt(text, only.start, replacement) };
    return { matches: exact, splice };
  }
  const matches = findLoose(text, old);
  const [match] = matches;
  if (!match) return planRewrapped(text, old, replacement);
  return { matches, splice: matches.length === 1 ? looseSplice(text, match, old, replacement) : undefined };
}

/**
 * Small models put several lines of `old` on one. Then only the words that differ are replaced, so the file keeps its
 * own line breaks. A change that spans or adds a line break has no clear layout, and is not planned.
 */
function planRewrapped(text: string, old: string, replacement: string): EditPlan {
  const wordsOf = (source: string): Span[] =>
    Array.from(source.matchAll(/[^ \t\r\n]+/g), ({ 0: word, index }) => ({ start: index, end: index + word.length }));
  const spell = (source: string, spans: Span[]): string[] => spans.map(({ start, end }) => source.slice(start, end));
  const [realSpans, newSpans] = [wordsOf(text), wordsOf(replacement)];
  const [before, after] = [spell(old, wordsOf(old)), spell(replacement, newSpans)];
  const haystack = ` ${spell(text, realSpans).join(" ")} `;
  const [found, another] = findExact(haystack, ` ${before.join(" ")} `);
  if (!found || another) return { matches: [] };
  const first = haystack.slice(0, found.start).split(" ").length - 1;

  // At least one word stays between the common head and tail on each side, to say where the change goes.
  const spare = Math.min(before.length, after.length) - 1;
  let head = 0;
  while (head < spare && before[head] === after[head]) head++;
  let tail = 0;
  while (head + tail < spare && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  const [start, end] = [realSpans[first + head]?.start, realSpans[first + before.length - 1 - tail]?.end];
  if (start === undefined || end === undefined || spare < 0) return { matches: [] };
  const inserted = replacement.slice(newSpans[head]?.start, newSpans.at(-1 - tail)?.end);
  if ((text.slice(start, end) + inserted).includes("\n")) return { matches: [] };
  return { matches: [{ start, end }], splice: { start, end, inserted } };
}

/** The blanks between a line's start and `position`, unless other text stands there. */
function indentBefore(text: string, position: number): string | undefined {
  const before = text.slice(position === 0 ? 0 : text.lastIndexOf("\n", position - 1) + 1, position);
  return /^[ \t]*$/.test(before) ? before : undefined;
}

/** New lines end as the line at `position` does. */
function withEndingsAt(text: string, position: number, lines: string): string {
  const following = text.indexOf("\n", position);
  const newline = following === -1 ? text.lastIndexOf("\n") : following;
  return text.charAt(newline - 1) === "\r" ? lines.replace(/\r?\n/g, "\r\n") : lines;
}

function looseSplice(text: string, match: Span, old: string, replacement: string): Splice | undefined {
  const [before, after] = [trimBlanks(old), trimBlanks(replacement)];
  const realIndent = indentBefore(text, match.start);
  const start = match.start - (realIndent?.length ?? 0);
  if (after.core === "") {
    // A deletion takes its line break along when `old` had one and `new` has not.
    const takesBreak =
      realIndent !== undefined && countNewlines(before.lead + before.trail) > countNewlines(replacement);
    const lineEnd = takesBreak ? (/^[ \t\r]*\n/.exec(text.slice(match.end))?.[0] ?? "") : "";
    return { start, end: match.end + lineEnd.length, inserted: "" };
  }

  const linesOf = (lead: string, core: string): Line[] => splitLines(lead.slice(lead.lastIndexOf("\n") + 1) + core);
  const filled = ({ body }: Line): boolean => /[^\r]/.test(body);
  const realLines = splitLines(text.slice(start, match.end)).filter(filled);
  const matched = linesOf(before.lead, before.core)
    .filter(filled)
    .map((line, index) => ({ ...line, real: realLines[index]?.indent ?? "" }));
  const newLines = linesOf(after.lead, after.core);
  // A match that starts in mid-line has no first indentation to go by, or to write.
  const lines = realIndent === undefined ? reindent(newLines.slice(1), matched.slice(1)) : reindent(newLines, matched);
  if (!lines) return undefined;
  if (realIndent === undefined) lines.unshift(newLines[0]?.body ?? "");

  const addedBreaks = (edge: "lead" | "trail"): string =>
    "\n".repeat(Math.max(countNewlines(after[edge]) - countNewlines(before[edge]), 0));
  const inserted = addedBreaks("lead") + lines.join("\n") + addedBreaks("trail");
  return { start, end: match.end, inserted: withEndingsAt(text, start, inserted) };
}
