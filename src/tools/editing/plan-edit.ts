import { countNewlines } from "../../core/text.js";
import { findExact, findLoose, type Span, type Splice, trimBlanks } from "./find-spans.js";
import { planRewrapped } from "./plan-rewrapped.js";
import { type Line, reindent, splitLines } from "./reindent.js";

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
  if (!match) {
    const splice = planRewrapped(text, old, replacement);
    return { matches: splice ? [splice] : [], splice };
  }
  return { matches, splice: matches.length === 1 ? looseSplice(text, match, old, replacement) : undefined };
}

/** A splice for each exact match, from the left, passing over those that overlap an earlier one. */
export function planEvery(text: string, matches: readonly Span[], replacement: string): Splice[] {
  const splices: Splice[] = [];
  for (const match of matches) {
    if (match.start < (splices.at(-1)?.end ?? 0)) continue;
    splices.push({ ...match, inserted: withEndingsAt(text, match.start, replacement) });
  }
  return splices;
}

/** The blanks between a line's start and `position`, unless other text stands there. */
function indentBefore(text: string, position: number): string | undefined {
  const before = text.slice(position === 0 ? 0 : text.lastIndexOf("\n", position - 1) + 1, position);
  return /^[ \t]*$/.test(before) ? before : undefined;
}

/** New lines end as the line at `position` does. */
function withEndingsAt(text: string, position: number, lines: string): string {
  if (!lines.includes("\n")) return lines;
  const following = text.indexOf("\n", position);
  const newline = following === -1 ? text.lastIndexOf("\n") : following;
  return newline === -1 ? lines : lines.replace(/\r?\n/g, text.charAt(newline - 1) === "\r" ? "\r\n" : "\n");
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
