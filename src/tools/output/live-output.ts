import type { ToolContext } from "../tool.js";
import { withoutEscapes } from "./plain-text.js";

/** More than anyone reads as it scrolls past, and listeners may queue what they are given. */
const MAX_STREAMED_CHARS = 1024 * 1024;

/** Passes one call's raw output to those who watch, without terminal escapes. */
export function liveOutput({ onOutput }: ToolContext): (raw: string) => void {
  let streamed = 0;
  return (raw) => {
    if (!onOutput || streamed > MAX_STREAMED_CHARS) return;
    streamed += raw.length;
    const text = withoutEscapes(raw);
    if (text !== "") onOutput(text);
    if (streamed > MAX_STREAMED_CHARS) onOutput("\n[The rest is not shown as it runs.]\n");
  };
}
