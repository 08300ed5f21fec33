import { isUtf8 } from "node:buffer";
import { formatBytes } from "../../../core/text.js";
import { decodeText } from "../../../workspace/files/text-file.js";
import { isSecret } from "../../../workspace/secrets.js";
import { type DiffLine, numberedDiff } from "../../output/numbered-diff.js";
import { printableLine } from "../../output/terminal-text.js";
import { type Block, bold, cyan, dim, foldedLines, green, joined, plain, type Row, red } from "./rows.js";

const LINE_CHARS = 200;
const MAX_COMPARED_BYTES = 1024 ** 2;

/** `text` must be safe to show. */
export function diffRow(lead: string, { number, text }: DiffLine): Row {
  const paint = text.startsWith("+") ? green : text.startsWith("-") ? red : dim;
  return { lead: `${lead}${number && `${dim(number)} `}${paint(text.slice(0, 1))} `, text: paint(text.slice(1)) };
}

export function diffBlock(lines: readonly DiffLine[], kept: number = 20): Block {
  return foldedLines(
    lines.map(({ text }) => plain(text)),
    { kept, chars: LINE_CHARS },
    (text, index) => diffRow("  ", { number: lines[index]?.number ?? "", text }),
  );
}

/** One file of `/diff`. */
export function fileChangeBlock(
  name: string,
  before: Buffer | undefined,
  after: Buffer | undefined,
  mask: (text: string) => string,
): Block {
  const sides = [before ?? Buffer.alloc(0), after ?? Buffer.alloc(0)] as const;
  const hidden = whyHidden(name, sides);
  const lines = hidden ? [] : numberedDiff(mask(decodeText(sides[0])), mask(decodeText(sides[1])));
  const count = (mark: string): string => mark + lines.filter(({ text }) => text.startsWith(mark)).length;
  const about = `${before ? (after ? "changed" : "deleted") : "created"}, ${hidden ?? `${count("+")} ${count("-")}`}`;
  const head = { lead: cyan("• "), text: `${bold(printableLine(name))} ${dim(about)}` };
  return { ...joined([{ rows: [head] }, diffBlock(lines, after ? 200 : 10)]), gap: true };
}

function whyHidden(name: string, sides: readonly Buffer[]): string | undefined {
  if (isSecret(name)) return "may hold secrets";
  if (sides.some(({ length }) => length > MAX_COMPARED_BYTES)) return `over ${formatBytes(MAX_COMPARED_BYTES)}`;
  return sides.every((side) => isUtf8(side) && !side.includes(0)) ? undefined : "not UTF-8 text";
}
