/**
 * Edits work on byte strings, one character a byte, so that whatever lies outside the match survives in any encoding.
 * Hence blanks are spelled out here: `\s` and `trim` would take the byte 0xA0, which is part of many UTF-8 letters.
 */
const BLANKS = " \t\r\n";
/** Enough to show that a match is ambiguous, and where. */
const MAX_SPANS = 10;
/** In repetitive text each near miss costs the length of `old` again, so the search gives up after this much. */
const MAX_COMPARED_CHARS = 50_000_000;

export interface Span {
  readonly start: number;
  readonly end: number;
}

export interface Splice extends Span {
  readonly inserted: string;
}

export interface Trimmed {
  readonly lead: string;
  readonly core: string;
  readonly trail: string;
}

export function trimBlanks(text: string): Trimmed {
  let start = 0;
  let end = text.length;
  while (start < end && BLANKS.includes(text.charAt(start))) start++;
  while (end > start && BLANKS.includes(text.charAt(end - 1))) end--;
  return { lead: text.slice(0, start), core: text.slice(start, end), trail: text.slice(end) };
}

/** Where `old` stands in `text`, with CRLF and LF taken as equal. */
export function findExact(text: string, old: string, maxSpans = MAX_SPANS): Span[] {
  return findFolded(
    text,
    old,
    /\r\n/g,
    () => "\n",
    () => true,
    maxSpans,
  );
}

/** Where the words of `old` stand on the same lines, however they are indented and spaced. Spans have no outer blanks. */
export function findLoose(text: string, old: string): Span[] {
  const { lead, core, trail } = trimBlanks(old);
  if (core === "") return [];
  // A loose match is a guess, so "x = 1" may not land in "max = 10", nor a whole line in part of one.
  const endsCleanly = (outer: string, inner: string, blanks: string): boolean => {
    if (outer === "" || outer === "\n") return true;
    return blanks === "" ? !/^[\w\x80-\xff]{2}$/.test(outer + inner) : outer === " " && !blanks.includes("\n");
  };
  return findFolded(
    text,
    core,
    /[ \t\r\n]{2,}|[\t\r]/g,
    (run) => (run.includes("\n") ? "\n" : " "),
    (folded, { start, end }) =>
      endsCleanly(folded.charAt(start - 1), folded.charAt(start), lead) &&
      endsCleanly(folded.charAt(end), folded.charAt(end - 1), trail),
  );
}

/** Searches with every match of `runs` folded to one character, and gives the spans in the unfolded text. */
function findFolded(
  text: string,
  old: string,
  runs: RegExp,
  fold: (run: string) => string,
  accept: (folded: string, span: Span) => boolean,
  maxSpans = MAX_SPANS,
): Span[] {
  const folded = text.replace(runs, fold);
  const needle = old.replace(runs, fold);
  const found: Span[] = [];
  let compared = 0;
  for (let at = folded.indexOf(needle); at !== -1 && found.length < maxSpans; at = folded.indexOf(needle, at + 1)) {
    const span = { start: at, end: at + needle.length };
    if (accept(folded, span)) found.push(span);
    else compared += needle.length;
    if (compared > MAX_COMPARED_CHARS) return [];
  }
  const [unfoldStart, unfoldEnd] = [unfolder(text, runs), unfolder(text, runs)];
  return found.map(({ start, end }) => ({ start: unfoldStart(start), end: unfoldEnd(end) }));
}

/** Maps rising positions in the folded text back to `text`, in one pass. */
function unfolder(text: string, runs: RegExp): (position: number) => number {
  const matches = text.matchAll(runs);
  let run = matches.next().value;
  let shift = 0;
  return (position) => {
    for (; run && run.index < position + shift; run = matches.next().value) shift += run[0].length - 1;
    return position + shift;
  };
}
