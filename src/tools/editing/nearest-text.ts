import { clip, countLines, countNewlines } from "../../core/text.js";

const CONTEXT_LINES = 2;
const WORD = /[\p{L}\p{N}_]+/gu;

export interface NearestText {
  readonly firstLine: number;
  readonly text: string;
}

/** The stretch of a file that shares the most words with `old`, when any does. */
export function nearestText(text: string, old: string, maxChars: number): NearestText | undefined {
  const wanted = new Set(old.match(WORD));
  const lines = text.split("\n");
  const scores = lines.map((line) =>
    [...new Set(line.match(WORD))].reduce((sum, word) => sum + (wanted.has(word) ? word.length : 0), 0),
  );
  const height = countLines(old);
  let best = { score: 0, last: 0 };
  let score = 0;
  for (const [index, lineScore] of scores.entries()) {
    score += lineScore - (scores[index - height] ?? 0);
    if (score > best.score) best = { score, last: index };
  }
  if (best.score === 0) return undefined;

  const first = Math.max(best.last - height + 1, 0);
  const padded = Math.max(first - CONTEXT_LINES, 0);
  const withContext = lines.slice(padded, best.last + 1 + CONTEXT_LINES).join("\n");
  if (withContext.length <= maxChars) return { firstLine: padded + 1, text: withContext };
  const stretch = lines.slice(first, best.last + 1).join("\n");
  // In a very long line, the longest word in common is the best hint of where the model meant.
  const hint = [...wanted].sort((a, b) => b.length - a.length).find((word) => stretch.includes(word)) ?? "";
  const start = Math.max(stretch.indexOf(hint) - Math.floor(maxChars / 2), 0);
  return {
    firstLine: first + 1 + countNewlines(stretch, 0, start),
    text: clip(stretch.slice(start), maxChars).toWellFormed(),
  };
}
