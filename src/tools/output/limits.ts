import type { ToolContext } from "../tool.js";

/** About 2,000 tokens. A context of fewer tokens than this gets as many characters, a quarter of it. */
const BASE_CHARS = 8000;
/** About a fifth of the context. */
const CHARS_PER_CONTEXT_TOKEN = 0.75;
const MAX_CHARS = 100_000;

/** How long one result may be, in a context of this many tokens. */
export function outputCharsFor(contextSize: number): number {
  const share = Math.floor(contextSize * CHARS_PER_CONTEXT_TOKEN);
  return Math.min(Math.max(share, BASE_CHARS), contextSize, MAX_CHARS);
}

/** A number of lines that suits a small context, grown with the limit on output. */
export function scaledLines(lines: number, { maxOutputChars }: ToolContext): number {
  return Math.floor(lines * Math.max(maxOutputChars / BASE_CHARS, 1));
}
