import { z } from "zod";
import { ToolError } from "../../core/errors.js";

export const ESCAPED = { escaped: z.boolean().optional().describe("decode \\uXXXX and \\\\") };

/** The text that an argument stands for. What can't be written exactly is refused, never altered. */
export function textArgument(argument: string, isEscaped: boolean | undefined): string {
  const text = isEscaped ? argument.replace(/\\(?:\\|u([0-9a-fA-F]{4}))?/g, decodeEscape) : argument;
  if (!text.isWellFormed()) {
    throw new ToolError("The text holds half of a surrogate pair, which can't be saved. Write the character itself.");
  }
  return text;
}

function decodeEscape(sequence: string, hex: string | undefined): string {
  if (hex) return String.fromCharCode(Number.parseInt(hex, 16));
  if (sequence === "\\\\") return "\\";
  throw new ToolError("With escaped, a backslash must start \\uXXXX or \\\\. Double the other backslashes and retry.");
}

/** Text as one side of a diff, for the person who approves it. */
export function markLines(mark: "+" | "-", text: string): string {
  return mark + text.replace(/\n(?!$)/g, `\n${mark}`);
}
