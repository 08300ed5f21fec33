import { styleText } from "node:util";
import { clip, counted } from "../../../core/text.js";
import { literal, printable, printableLine } from "../../output/terminal-text.js";

/** Text that is safe to show. It wraps under itself, to the right of its lead. */
export interface Row {
  readonly lead: string;
  readonly text: string;
}

/** Something finished, which is printed once. */
export interface Block {
  readonly rows: readonly Row[];
  /** What is printed instead while folds are open. */
  readonly unfolded?: readonly Row[];
  /** Leaves a line free above. */
  readonly gap?: boolean;
}

type Style = (text: string) => string;

/** Node's styles obey NO_COLOR, which Ink's own colours do not. */
function style(format: Parameters<typeof styleText>[0]): Style {
  return (text) => text.replace(/[^\n]+/g, (line) => styleText(format, line));
}

export const bold = style("bold");
export const cyan = style("cyan");
export const dim = style("gray");
export const green = style("green");
export const italic = style("italic");
export const magenta = style("magenta");
export const red = style("red");
export const struck = style("strikethrough");
export const yellow = style("yellow");

/** Text from outside, made safe to lay out: Ink takes a tab for no width. */
export function plain(text: string): string {
  return literal(text).replaceAll("\t", "    ");
}

/** As `plain`, for what a person or a model says, which may be in a right-to-left script. */
export function plainProse(text: string): string {
  return printable(text).replaceAll("\t", "    ");
}

export function indented(lead: string, rows: readonly Row[], firstLead: string = lead): Row[] {
  return rows.map((row, index) => ({ ...row, lead: (index === 0 ? firstLead : lead) + row.lead }));
}

export function joined(blocks: readonly Block[]): Block {
  const rows = blocks.flatMap((block) => block.rows);
  if (!blocks.some(({ unfolded }) => unfolded)) return { rows };
  return { rows, unfolded: blocks.flatMap((block) => block.unfolded ?? block.rows) };
}

/** Pairs of a name and what is said of it. */
export function tableBlock(pairs: readonly (readonly string[])[], nameWidth: number): Block {
  const rows = pairs.map(([name = "", about = ""]) => ({
    lead: literal(name).padEnd(nameWidth),
    text: dim(printableLine(about)),
  }));
  return { rows, gap: true };
}

/** Lines of plain text, of which the folded block shows the first few, each cut to `chars`. */
export function foldedLines(
  lines: readonly string[],
  { kept, chars }: { readonly kept: number; readonly chars: number },
  toRow: (line: string, index: number) => Row,
): Block {
  const shown = lines.length > kept + 1 ? lines.slice(0, kept) : lines;
  const rows = shown.map((line, index) => toRow(clip(line, chars), index));
  const hidden = lines.length - shown.length;
  if (hidden > 0) rows.push({ lead: "    ", text: dim(`… ${counted(hidden, "more line")} (Ctrl-O)`) });
  return hidden > 0 || shown.some((line) => line.length > chars) ? { rows, unfolded: lines.map(toRow) } : { rows };
}
