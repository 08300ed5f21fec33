import { headOf, tailOf } from "../../core/text.js";
import { errorLines } from "./error-lines.js";

const GAP = "[… left out …]";
const GAP_WITH_ERRORS = "[… left out, but for these error lines:]";

/** The start, the end, and the error lines between them, within `maxChars`. */
export function excerpt(text: string, maxChars: number): string {
  if (text.length <= maxChars) return text;
  const third = Math.floor((maxChars - GAP.length - GAP_WITH_ERRORS.length - 4) / 3);
  // Whole lines, unless that would give up most of the room.
  const head = headOf(text, third).replace(/\n[^\n]{0,200}$/, "");
  const tail = tailOf(text, third).replace(/^[^\n]{0,200}\n/, "");
  const errors = errorLines(text.slice(head.length, text.length - tail.length), third);
  return [head, ...(errors.length > 0 ? [GAP_WITH_ERRORS, ...errors] : []), GAP, tail].join("\n").toWellFormed();
}
