import { structuredPatch } from "diff";
import { lineDiff, MAX_EDIT_LENGTH } from "../../tools/editing/line-diff.js";

const CONTEXT_LINES = 3;
const BETWEEN_HUNKS = "⋮";

export interface DiffLine {
  /** Padded to one width. A removed line has its old number, and any other its new one. */
  readonly number: string;
  /** After "-", "+" or a space. */
  readonly text: string;
}

/** The changed lines, with a few around them. Empty where the texts are the same. */
export function numberedDiff(before: string, after: string): DiffLine[] {
  const bothCrlf = before.includes("\r\n") && after.includes("\r\n");
  const options = { context: CONTEXT_LINES, maxEditLength: MAX_EDIT_LENGTH };
  const hunks = structuredPatch("", "", before, after, "", "", options)?.hunks ?? [
    { oldStart: 1, newStart: 1, lines: lineDiff(before, after) },
  ];
  const lines = hunks.flatMap(({ oldStart, newStart, lines }, index) => {
    let [old, next] = [oldStart, newStart];
    const numbered = lines.flatMap((line) => {
      if (line.startsWith("\\")) return before === "" ? [] : { number: "", text: " (no line break at the end)" };
      const number = line.startsWith("-") ? old++ : next++;
      if (line.startsWith(" ")) old++;
      return { number: String(number), text: bothCrlf ? line.replace(/\r$/, "") : line };
    });
    return index === 0 ? numbered : [{ number: BETWEEN_HUNKS, text: " " }, ...numbered];
  });
  const width = lines.reduce((most, { number }) => Math.max(most, number.length), 0);
  return lines.map(({ number, text }) => ({ number: number.padStart(width), text }));
}
