import { looksRandom, MIN_SECRET_CHARS } from "./credentials.js";

export interface SecretSpan {
  readonly start: number;
  readonly end: number;
}

const GRAM_CHARS = 4;
/** Every value has a gram at one of this many offsets on which a probe falls. */
const STRIDE = MIN_SECRET_CHARS - GRAM_CHARS + 1;
const HASH_BITS = 18;
/** Test runners and `cut` shorten values. A random one is still known by this much of its start or its end. */
const MIN_PIECE_CHARS = 12;
/** What many keys share, such as "sk-ant-api03-", has no run like this. */
const RANDOM_RUN = /(?=[A-Za-z\d]{9})[A-Za-z\d]{0,8}(?:\d|[a-z][A-Z])/;
const MAX_UNFINISHED_CHARS = 256;
const MAX_VALUES = 50_000;

/** Finds any of many values in a time that hardly depends on their number, which one regex of them all does not. */
export class KnownValues {
  readonly #values = new Set<string>();
  readonly #hashes = new Uint8Array(2 ** HASH_BITS);
  readonly #byHash = new Map<number, { readonly value: string; readonly offset: number }[]>();
  readonly #shortStarts = new Set<string>();

  /** Also learns how JSON and an address would spell it. */
  add(value: string): void {
    if (value.length < MIN_SECRET_CHARS || value.includes("\n")) return;
    for (const form of [value, JSON.stringify(value).slice(1, -1), encodeURIComponent(value.toWellFormed())]) {
      if (this.#values.has(form) || this.#values.size >= MAX_VALUES) continue;
      // A slice would keep alive the whole text that it came from.
      this.#index(Buffer.from(form).toString());
    }
  }

  spansIn(text: string): SecretSpan[] {
    const spans: SecretSpan[] = [];
    if (this.#values.size === 0) return spans;
    for (let at = 0; at + GRAM_CHARS <= text.length; at += STRIDE) {
      const hash = hashAt(text, at);
      if (this.#hashes[hash] === 0) continue;
      for (const { value, offset } of this.#byHash.get(hash) ?? []) {
        let from = offset;
        while (from > 0 && text.charCodeAt(at - offset + from - 1) === value.charCodeAt(from - 1)) from--;
        const to = matchEnd(text, at - offset, value, offset);
        const isPiece = (): boolean =>
          to - from >= MIN_PIECE_CHARS && looksRandom(value) && RANDOM_RUN.test(value.slice(from, to));
        if (to - from === value.length || isPiece()) spans.push({ start: at - offset + from, end: at - offset + to });
      }
    }
    return spans;
  }

  /** Where the text's end begins to spell a value. The text's length if it does not. */
  unfinishedFrom(text: string): number {
    for (let at = Math.max(text.length - MAX_UNFINISHED_CHARS, 0); at < text.length; at++) {
      const rest = text.length - at;
      const begins =
        rest < GRAM_CHARS
          ? this.#shortStarts.has(text.slice(at)) && !/[a-z]/i.test(text[at - 1] ?? "")
          : this.#byHash.get(hashAt(text, at))?.some(({ value }) => matchEnd(text, at, value, 0) === rest);
      if (begins) return at;
    }
    return text.length;
  }

  #index(value: string): void {
    this.#values.add(value);
    for (let length = 1; length < GRAM_CHARS; length++) this.#shortStarts.add(value.slice(0, length));
    const starts = value.length > MIN_PIECE_CHARS ? [0, value.length - MIN_SECRET_CHARS] : [0];
    for (const offset of starts.flatMap((start) => Array.from({ length: STRIDE }, (_, step) => start + step))) {
      const hash = hashAt(value, offset);
      const alike = this.#byHash.get(hash) ?? [];
      alike.push({ value, offset });
      this.#byHash.set(hash, alike);
      this.#hashes[hash] = 1;
    }
  }
}

function hashAt(text: string, at: number): number {
  const gram =
    text.charCodeAt(at) ^
    (text.charCodeAt(at + 1) << 8) ^
    (text.charCodeAt(at + 2) << 16) ^
    (text.charCodeAt(at + 3) << 24);
  return Math.imul(gram, 0x9e3779b1) >>> (32 - HASH_BITS);
}

/** How far into a value that would begin at `start` the text agrees with it, looking from `offset` on. */
function matchEnd(text: string, start: number, value: string, offset: number): number {
  let end = offset;
  while (end < value.length && text.charCodeAt(start + end) === value.charCodeAt(end)) end++;
  return end;
}
