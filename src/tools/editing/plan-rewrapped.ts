import { findExact, type Span, type Splice, trimBlanks } from "./find-spans.js";

/** Brackets and separators count as words, because the blanks around them are a matter of style. */
const WORD = /[{}[\](),:;]|[^{}[\](),:; \t\r\n]+/g;

/**
 * Small models put several lines of `old` on one, or space its punctuation their own way. Then only the words that
 * differ are replaced, so the file keeps its layout. A change that spans or adds a line break has no clear layout, and is not planned.
 */
export function planRewrapped(text: string, old: string, replacement: string): Splice | undefined {
  const wordsOf = (source: string): Span[] =>
    Array.from(source.matchAll(WORD), ({ 0: word, index }) => ({ start: index, end: index + word.length }));
  const spell = (source: string, spans: Span[]): string[] => spans.map(({ start, end }) => source.slice(start, end));
  const [realSpans, newSpans] = [wordsOf(text), wordsOf(replacement)];
  const [before, after] = [spell(old, wordsOf(old)), spell(replacement, newSpans)];
  const haystack = ` ${spell(text, realSpans).join(" ")} `;
  const [found, another] = findExact(haystack, ` ${before.join(" ")} `);
  if (!found || another) return undefined;
  const first = haystack.slice(0, found.start).split(" ").length - 1;
  const { lead, trail } = trimBlanks(old);
  // A whole line may not land in part of one.
  if (lead.includes("\n") && !gapBefore(text, realSpans, first).includes("\n")) return undefined;
  if (trail.includes("\n") && !gapBefore(text, realSpans, first + before.length).includes("\n")) return undefined;

  // At least one word stays between the common head and tail on each side, to say where the change goes.
  const spare = Math.min(before.length, after.length) - 1;
  let head = 0;
  while (head < spare && before[head] === after[head]) head++;
  let tail = 0;
  while (head + tail < spare && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  const [start, end] = [realSpans[first + head]?.start, realSpans[first + before.length - 1 - tail]?.end];
  if (start === undefined || end === undefined || spare < 0) return undefined;
  const inserted = replacement.slice(newSpans[head]?.start, newSpans.at(-1 - tail)?.end);
  if ((text.slice(start, end) + inserted).includes("\n")) return undefined;
  // Words added just at a line break may end the one line or begin the next.
  const addedBefore = head > 0 && after.length > before.length && before[head] === after.at(-1 - tail);
  if (addedBefore && gapBefore(text, realSpans, first + head).includes("\n")) return undefined;

  // A word that takes the place of a bracket may not run into its neighbour.
  const padding = (realAt: number, newAt: number): string =>
    gapBefore(text, realSpans, realAt) === "" && gapBefore(replacement, newSpans, newAt) !== "" ? " " : "";
  const left = head > 0 ? padding(first + head, head) : "";
  const right = tail > 0 ? padding(first + before.length - tail, after.length - tail) : "";
  return { start, end, inserted: left + inserted + right };
}

/** The blanks in front of a word. The text's two ends count as line breaks. */
function gapBefore(source: string, words: readonly Span[], index: number): string {
  const [previous, word] = [words[index - 1], words[index]];
  return previous && word ? source.slice(previous.end, word.start) : "\n";
}
