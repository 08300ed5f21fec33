import { looksRandom, MIN_SECRET_CHARS } from "./credentials.js";

export interface Span {
  readonly start: number;
  readonly end: number;
}

const GRAM_CHARS = 4;
/** Every value has a gram at one of this many offsets on which a probe falls. */
const STRIDE = MIN_SECRET_CHARS - GRAM_CHARS + 1;
const HASH_BITS = 18;
/** A value that `cut` or a limit on columns has shortened is still known by this much of its start. */
const MIN_START_CHARS = 20;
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

  spansIn(text: string): Span[] {
    const spans: Span[] = [];
    if (this.#values.size === 0) return spans;
    for (let at = 0; at + GRAM_CHARS <= text.length; at += STRIDE) {
      const hash = hashAt(text, at);
      if (this.#hashes[hash] === 0) continue;
      for (const { value, offset } of this.#byHash.get(hash) ?? []) {
        const start = at - offset;
        const length = sharedLength(text, start, value);
        if (length === value.length || (length >= MIN_START_CHARS && looksRandom(value.slice(0, length))))
          spans.push({ start, end: start + length });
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
          : this.#byHash.get(hashAt(text, at))?.some(({ value }) => sharedLength(text, at, value) === rest);
      if (begins) return at;
    }
    return text.length;
  }

  #index(value: string): void {
    this.#values.add(value);
    for (let length = 1; length < GRAM_CHARS; length++) this.#shortStarts.add(value.slice(0, length));
    for (let offset = 0; offset < STRIDE; offset++) {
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

function sharedLength(text: string, start: number, value: string): number {
  let length = 0;
  while (length < value.length && text.charCodeAt(start + length) === value.charCodeAt(length)) length++;
  return length;
}
