import { looksLikeError } from "./error-lines.js";

/** A smaller run would save less than the remarks about it cost. */
const MIN_RUN_LINES = 4;
const MIN_RUN_CHARS = 120;
const MAX_PROGRESS_CHARS = 200;
const PROGRESS_SIGN = /\d ?%|[\u2800-\u28ff\u2588-\u2593━◐◓◑◒]|\[[=#]+>?[ .-]*\]|^[|/\\-] \S.*(?:\.\.\.|…)$/;
const MOVING_PARTS = /\d[\d.]*(?: ?[kmgt]?i?b\b)?|[\s=#>.|/\\\u2800-\u28ff\u2588-\u2593━╸╺◐◓◑◒-]/gi;

interface Progress {
  readonly shape: string;
  readonly percent: number;
}

/** Keeps a redrawn line's last state, as a terminal shows it. */
export function asDrawn(text: string): string {
  return text.includes("\r") ? Array.from(linesOf(text), lastDrawing).join("\n") : text;
}

/** Keeps of a run of repeats or progress lines only its last line. */
export function fold(text: string): string {
  const folded: string[] = [];
  let run: string[] = [];
  let [length, chars, last, varies] = [0, 0, "", false];
  let progress: Progress | undefined;
  const endRun = (): void => {
    if (run.length === length) folded.push(...run);
    else if (varies) folded.push(`[${length - 1} progress lines]`, last);
    else folded.push(last, `[repeated ${length - 1} more times]`);
    [run, length, chars, varies] = [[], 0, 0, false];
  };
  for (const line of linesOf(text)) {
    if (line !== last) {
      const next = progressOf(line);
      // A table of percentages has one shape too, but seldom only rises.
      if (next && next.shape === progress?.shape && next.percent >= progress.percent) varies = true;
      else endRun();
      progress = next;
      last = line;
    }
    chars += line.length + 1;
    if (++length < MIN_RUN_LINES || chars < MIN_RUN_CHARS) run.push(line);
  }
  endRun();
  return folded.join("\n");
}

/** One at a time, since a flood has millions. */
function* linesOf(text: string): Generator<string> {
  for (let start = 0; start < text.length; ) {
    const next = text.indexOf("\n", start) + 1 || text.length + 1;
    yield text.slice(start, next - 1);
    start = next;
  }
}

function lastDrawing(line: string): string {
  if (!line.includes("\r")) return line;
  const drawings = line.split("\r").filter((drawing) => drawing.trim() !== "");
  return drawings.filter((drawing, at) => at === drawings.length - 1 || looksLikeError(drawing)).join("\n");
}

function progressOf(line: string): Progress | undefined {
  if (line.length > MAX_PROGRESS_CHARS || !PROGRESS_SIGN.test(line) || looksLikeError(line)) return undefined;
  return { shape: line.replace(MOVING_PARTS, ""), percent: Number(/(\d+(?:\.\d+)?) ?%/.exec(line)?.[1] ?? 0) };
}
