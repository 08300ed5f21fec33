import { lexer, type MarkedToken, type Token, type Tokens } from "marked";
import stringWidth from "string-width";
import { bold, cyan, dim, indented, italic, plainProse, type Row, struck } from "./rows.js";

const BLANK: Row = { lead: "", text: " " };

export function markdownRows(source: string, width: number): Row[] {
  return blocks(lexer(plainProse(source)), width, [BLANK]);
}

function blocks(tokens: readonly Token[], width: number, between: readonly Row[] = []): Row[] {
  return (tokens as MarkedToken[])
    .filter(({ type }) => type !== "space")
    .flatMap((token, index) => [...(index > 0 ? between : []), ...block(token, width)]);
}

function block(token: MarkedToken, width: number): Row[] {
  switch (token.type) {
    case "heading":
      return [{ lead: dim(`${"#".repeat(token.depth)} `), text: bold(inline(token.tokens)) }];
    case "code":
      return [{ lead: "  ", text: cyan(token.text) }];
    case "blockquote":
      return indented(dim("> "), blocks(token.tokens, width - 2));
    case "list":
      return token.items.flatMap((item, index) => {
        const bullet = token.ordered ? `${Number(token.start) + index}. ` : "- ";
        const mark = bullet + (item.task ? (item.checked ? "[x] " : "[ ] ") : "");
        const rows = blocks(item.tokens, width - mark.length);
        return indented(" ".repeat(mark.length), rows.length > 0 ? rows : [BLANK], mark);
      });
    case "table":
      return table(token, width);
    case "hr":
      return [{ lead: "", text: dim("───") }];
    default:
      return [{ lead: "", text: inline([token]).trimEnd() }];
  }
}

function inline(tokens: readonly Token[]): string {
  return (tokens as MarkedToken[]).map(span).join("");
}

function span(token: MarkedToken): string {
  switch (token.type) {
    case "strong":
      // In a reply about code, __init__ is a name.
      return token.raw.startsWith("_") ? token.raw : bold(inline(token.tokens));
    case "em":
      // With its marks, or 2*3*4 would read as 234.
      return italic(token.raw);
    case "del":
      return struck(token.raw);
    case "codespan":
      return cyan(token.text);
    case "link":
      return token.raw.startsWith("[") ? `${inline(token.tokens)} ${dim(`(${token.href})`)}` : token.text;
    case "br":
      return "\n";
    case "paragraph":
    case "text":
      return token.tokens ? inline(token.tokens) : token.text;
    default:
      return token.raw;
  }
}

/** In columns where they fit, and otherwise one record after another. */
function table({ header, rows }: Tokens.Table, width: number): Row[] {
  const names = header.map(({ tokens }) => bold(inline(tokens)));
  const records = rows.map((cells) => cells.map(({ tokens }) => inline(tokens)));
  const all = [names, ...records];
  const widths = names.map((_, column) => Math.max(...all.map((cells) => stringWidth(cells[column] ?? ""))) + 2);
  if (widths.reduce((sum, each) => sum + each) > width) {
    return records.map((cells) => ({ lead: "- ", text: cells.map((cell, at) => `${names[at]}: ${cell}`).join("\n") }));
  }
  const padded = (cell: string, column: number): string => cell + " ".repeat((widths[column] ?? 0) - stringWidth(cell));
  return all.map((cells) => ({ lead: "", text: cells.map(padded).join("").trimEnd() }));
}
