import { clip, countNewlines, fitLines } from "../../core/text.js";
import type { Declaration } from "./outline.js";

const MAX_COLUMNS = 100;
const CUT = "…";

/**
 * The first line of each declaration, after its number: `12:  def area(self):`. Where that is too long, the names
 * alone, and then only as many of the outermost as fit.
 */
export function outlineLines(text: string, declarations: readonly Declaration[], maxChars: number): string[] {
  let [offset, line] = [0, 1];
  const rows = declarations
    .toSorted((a, b) => a.start - b.start)
    .filter(({ start }, at, all) => start !== all[at - 1]?.start)
    .map(({ start, name }) => {
      line += countNewlines(text, offset, start);
      offset = start;
      const [first = ""] = text.slice(start, start + MAX_COLUMNS + 1).split("\n", 1);
      const indent = /^\s/.test(first) ? " " : "";
      return { full: `${line}:${clip(first.trimEnd(), MAX_COLUMNS)}`, brief: `${line}:${indent}${name}`, indent };
    });
  const [full, brief] = [rows.map((row) => row.full), rows.map((row) => row.brief)];
  const fitting = [full, brief].find((lines) => lines.join("\n").length <= maxChars);
  if (fitting) return fitting;
  // Of a single class, the members say more than its own line does.
  const outer = rows.filter(({ indent }) => !indent).map((row) => row.brief);
  return [...fitLines(outer.length > 1 ? outer : brief, Infinity, maxChars - CUT.length - 1), CUT];
}
