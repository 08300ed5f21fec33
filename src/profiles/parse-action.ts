import type { ToolCall, ToolSpec } from "../core/calls.js";
import { Scanner } from "./calls/scanner.js";
import type { CallSyntax } from "./profile.js";

export interface ParsedAction {
  readonly prose: string;
  readonly calls: readonly ToolCall[];
}

/** Parses by position, so a marker inside an argument is only text. Throws `MalformedCall`. */
export function parseAction(text: string, syntax: CallSyntax, tools: readonly ToolSpec[]): ParsedAction {
  const firstCall = text.indexOf(syntax.open);
  if (firstCall < 0) return { prose: text.trim(), calls: [] };

  const scanner = new Scanner(text.slice(firstCall));
  const calls: ToolCall[] = [];
  while (!scanner.atEnd) {
    scanner.expect(syntax.open);
    calls.push(syntax.parse(scanner, tools));
    scanner.expect(syntax.close);
    scanner.skipSpace();
  }
  return { prose: text.slice(0, firstCall).trim(), calls };
}
