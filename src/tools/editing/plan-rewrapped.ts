import { findExact, type Span, type Splice, trimBlanks } from "./find-spans.js";

/**
 * Small models put several lines of `old` on one. Then only the words that differ are replaced, so the file keeps its
 * own line breaks. A change that spans or adds a line break has no clear layout, and is not planned.
 */
export function planRewrapped(text: string, old: string, replacement: string): Splice | undefined {
  const wordsOf = (source: string): Span[] =>
    Array.from(source.matchAll(/[^ \t\r\n]+/g), ({ 0: word, index }) => ({ start: index, end: index + word.length }));
  const spell = (source: string, spans: Span[]): string[] => spans.map(({ start, end }) => source.slice(start, end));
  const [realSpans, newSpans] = [wordsOf(text), wordsOf(replacement)];
  const [before, after] = [spell(old, wordsOf(old)), spell(replacement, newSpans)];
  const haystack = ` ${spell(text, realSpans).join(" ")} `;
  const [found, another] = findExact(haystack, ` ${before.join(" ")} `);
  if (!found || another) return undefined;
  const first = haystack.slice(0, found.start).split(" ").length - 1;
  const matched = text.slice(realSpans[first]?.start, realSpans[first + before.length - 1]?.end);
  // With no line break on either side, this is a match that the loose search refused: a whole line in part of one.
  if (!(matched + trimBlanks(old).core).includes("\n")) return undefined;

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
  if (addedBefore && text.slice(realSpans[first + head - 1]?.end, start).includes("\n")) return undefined;
  return { start, end, inserted };
}
