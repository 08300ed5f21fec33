import type { ToolCall, ToolResult } from "../../../core/calls.js";
import { splitAtBreaks } from "../../../core/text.js";
import { lineDiff } from "../../../tools/editing/line-diff.js";
import type { ApprovalRequest } from "../../../tools/permissions.js";
import { oneLine, revealControls } from "../../output/terminal-text.js";
import { type Block, bold, cyan, dim, foldedLines, green, plain, type Row, red, yellow } from "./rows.js";

const CALL_CHARS = 200;

/** The tool, and the argument that says what it works on. */
export function callRow({ name, args }: ToolCall): Row {
  const main = ["command", "goal", "pattern", "name", "path"]
    .map((key) => args[key])
    .find((v) => typeof v === "string");
  return { lead: cyan("• "), text: `${bold(oneLine(name))} ${oneLine(main ?? JSON.stringify(args), CALL_CHARS)}` };
}

export function resultBlock({ ok, output }: ToolResult, width: number): Block {
  const lines = plain(output).trim().split("\n");
  return foldedLines(lines, { kept: 3, chars: ok ? width - 4 : CALL_CHARS }, (line, index) => ({
    lead: index > 0 ? "    " : ok ? dim("  └ ") : red("  ✗ "),
    text: ok ? dim(line) : red(line),
  }));
}

/** What a `write` or an `edit` changes. */
export function diffBlock({ name, args }: ToolCall): Block | undefined {
  const [before, after] = name === "edit" ? [args.old, args.new] : name === "write" ? ["", args.content] : [];
  if (typeof before !== "string" || typeof after !== "string") return undefined;
  const lines = lineDiff(plain(before), plain(after));
  return foldedLines(lines, { kept: 20, chars: CALL_CHARS }, (line) => diffRow("  ", line));
}

/** Whole, never folded, and with every control character spelled out. Each of its lines has a bar before it. */
export function requestBlock({ tool, subject, change, reason }: ApprovalRequest): Block {
  const exact = (text: string): string[] => splitAtBreaks(revealControls(text).replaceAll("\t", "⇥   "));
  const bar = yellow("│ ");
  const rows = [
    { lead: yellow("? "), text: `${bold(oneLine(tool))} needs your approval. ${oneLine(reason)}` },
    ...exact(subject).map((text) => ({ lead: bar, text })),
    ...exact(change ?? "").map((line) => diffRow(bar, line)),
  ];
  return { rows, gap: true };
}

function diffRow(lead: string, line: string): Row {
  const paint = line.startsWith("+") ? green : line.startsWith("-") ? red : dim;
  return { lead: `${lead}${paint(line.slice(0, 1))} `, text: paint(line.slice(1)) };
}
