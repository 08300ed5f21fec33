const SHORTEST_MATCH = 3;
const LONGEST_MATCH = 48;
const CONTINUATION_CHARS = 96;
const MAX_OWN_CHARS = 32_768;
const SEPARATOR = "\0";

export interface Guess {
  /** What followed the same text elsewhere. */
  readonly text: string;
  /** How many characters before it agree. */
  readonly matched: number;
}

/** Guesses how an output goes on from where its end has stood before: in the sources, or in the output itself. */
export class Lookup {
  readonly #sources: string;
  #own = "";

  /** Of equal matches, the one in the later source wins. */
  constructor(sources: readonly string[]) {
    this.#sources = sources.join(SEPARATOR) + SEPARATOR;
  }

  push(text: string): void {
    this.#own = (this.#own + text).slice(-MAX_OWN_CHARS);
  }

  /** `known` is text that is sure to come next. */
  guess(known: string): Guess | undefined {
    const output = this.#own + known;
    const haystack = this.#sources + output;
    const longest = Math.min(LONGEST_MATCH, output.length);
    let best: Guess | undefined;
    let before = haystack.length - 1;
    for (let length = SHORTEST_MATCH; length <= longest; ) {
      const start = haystack.lastIndexOf(output.slice(-length), before - length);
      if (start === -1 || before < length) break;
      const end = start + length;
      while (length < longest && haystack[end - length - 1] === output.at(-length - 1)) length++;
      const [text = ""] = haystack.slice(end, end + CONTINUATION_CHARS).split(SEPARATOR);
      best = { text, matched: length++ };
      // A longer match holds this one's text too, so it ends earlier.
      before = end - 1;
    }
    return best;
  }
}
