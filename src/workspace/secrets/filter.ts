import { LRUCache } from "lru-cache";
import { ToolError } from "../../core/errors.js";
import { KnownValues, type SecretSpan } from "./known-values.js";
import { maskKey, maskOf, masksIn, replaceMasks } from "./masks.js";
import { shapesIn } from "./shapes.js";
import { Sources, secretsInDiffs } from "./sources.js";

export interface MaskStream {
  /** Returns what can be shown so far. What may be the start of a secret waits for the next chunk. */
  push(chunk: string): string;
  end(): string;
}

/** The one filter for text from files, commands and tools. */
export interface Secrets {
  /** Puts a mask in place of each secret value. The text keeps its number of lines. */
  mask(text: string): string;
  /** Masks text that comes in chunks. */
  stream(): MaskStream;
  /** Puts back the values that `original` holds. Throws a `ToolError` for any other mask. */
  unmask(text: string, original: string): string;
  add(values: readonly string[]): void;
  /** Learns from these files too, from the next look on. */
  watch(paths: readonly string[]): void;
  /** Looks for new secrets. In a large tree it skips a look soon after another, unless `surely`, and returns false. */
  refresh(surely?: boolean): boolean;
}

export interface FilterOptions {
  /** Secret files are looked for in it and in the folders above it. */
  readonly workspace?: string;
  /** The top of the workspace's repository, whose other folders are looked through too. */
  readonly repository?: string;
  /** Secrets beside those in files and variables. */
  readonly values?: readonly string[];
  /** Keeps each value's mask the same from one process to the next. */
  readonly keyFile?: string;
}

/** For a call whose real text the user has agreed to show. */
export const UNFILTERED: Secrets = {
  mask: (text) => text,
  stream: () => ({ push: (chunk) => chunk, end: () => "" }),
  unmask: (text) => text,
  add: () => {},
  watch: () => {},
  refresh: () => true,
};

/** How much of what a stream has passed is searched again, for the header of a key or of a diff. */
const CONTEXT_CHARS = 8192;
const MAX_HELD_CHARS = 4096;
/** A long chunk is searched in parts, which stay in the processor's cache while each rule goes over them. */
const PART_CHARS = 256 * 1024;
/** An unfinished word that is shown at once, such as a prompt, a count or a row of dots. */
const PLAIN_WORD = /^\W*(?:[A-Z]?[a-z]{1,12}|\d{1,6})?\W*$|^[.FEsx]+$/;
const LARGE_TREE_FOLDERS = 500;
/** In a large tree, looks that can be skipped take at most a tenth of the time. */
const REST_PER_LOOK = 10;

export function secretFilter(options: FilterOptions = {}): Secrets {
  return new Filter(options);
}

class Filter implements Secrets {
  readonly #known = new KnownValues();
  readonly #masks = new LRUCache<string, string>({ max: 1000 });
  readonly #sources: Sources;
  readonly #keyFile: string | undefined;
  #key: Buffer | undefined;
  #restsUntil: number | undefined;

  constructor({ workspace, repository, values = [], keyFile }: FilterOptions) {
    this.#sources = new Sources(workspace, repository);
    this.#keyFile = keyFile;
    this.add(values);
  }

  readonly mask = (text: string): string => {
    const stream = this.stream();
    return text.length > PART_CHARS ? stream.push(text) + stream.end() : this.#cover(text, this.#spansIn(text));
  };

  stream(): MaskStream {
    let [passed, held] = ["", ""];
    const pass = (chunk: string, ends: boolean): string => {
      if (held === "" && chunk === "") return "";
      const text = passed + held + chunk;
      const from = passed.length;
      const spans = this.#spansIn(text).filter(({ end }) => end > from);
      const safe = ends ? text.length : Math.min(this.#known.unfinishedFrom(text), unfinishedWord(text));
      const to = Math.max(Math.min(safe, spans.find(({ end }) => end > safe)?.start ?? safe), from);
      [passed, held] = [text.slice(Math.max(to - CONTEXT_CHARS, 0), to), text.slice(to)];
      const whole = spans.filter(({ end }) => end <= to);
      return this.#cover(text, whole, from, to);
    };
    return {
      push(chunk) {
        let shown = "";
        for (let at = 0; at < chunk.length; at += PART_CHARS) shown += pass(chunk.slice(at, at + PART_CHARS), false);
        return shown;
      },
      end: () => pass("", true),
    };
  }

  unmask(text: string, original: string): string {
    if (masksIn(text).length === 0) return text;
    const values = this.#spansIn(original).map(({ start, end }) => original.slice(start, end));
    const byMask = new Map(values.map((value) => [this.#maskOf(value), value]));
    return replaceMasks(text, (mask) => {
      const value = byMask.get(mask);
      // The change may take away the name or the header by which the value was found.
      if (value !== undefined) this.#known.add(value);
      if (value !== undefined || original.includes(mask)) return value ?? mask;
      throw new ToolError(
        `Not changed: ${mask} stands for no value in this file, and a secret can't be copied from another. Copy the file's own masks exactly, or have the code read the value from where it is kept.`,
      );
    });
  }

  add(values: readonly string[]): void {
    for (const value of values) this.#known.add(value);
  }

  watch(paths: readonly string[]): void {
    this.#sources.watch(paths);
  }

  refresh(surely = false): boolean {
    const start = performance.now();
    if (!surely && this.#sources.size > LARGE_TREE_FOLDERS && start < (this.#restsUntil ?? 0)) return false;
    this.add(this.#sources.newValues());
    this.#restsUntil = performance.now() + (performance.now() - start) * REST_PER_LOOK;
    return true;
  }

  /** In order, with those that overlap joined. */
  #spansIn(text: string): SecretSpan[] {
    if (this.#restsUntil === undefined) this.refresh();
    this.add(secretsInDiffs(text));
    const spans: SecretSpan[] = [];
    for (const span of [...this.#known.spansIn(text), ...shapesIn(text)].sort((a, b) => a.start - b.start)) {
      const last = spans.at(-1);
      if (!last || span.start >= last.end) spans.push(span);
      else if (span.end > last.end) spans[spans.length - 1] = { start: last.start, end: span.end };
    }
    return spans;
  }

  #cover(text: string, spans: readonly SecretSpan[], from = 0, to = text.length): string {
    let [shown, at] = ["", from];
    for (const { start, end } of spans) {
      shown += text.slice(at, start) + this.#maskOf(text.slice(start, end));
      at = end;
    }
    return shown + text.slice(at, to);
  }

  #maskOf(value: string): string {
    this.#key ??= maskKey(this.#keyFile);
    const known = this.#masks.get(value);
    if (known) return known;
    const mask = maskOf(value, this.#key);
    // A slice would keep alive the whole text that it came from.
    this.#masks.set(Buffer.from(value).toString(), mask);
    return mask;
  }
}

/** Where the last word starts, if more of it could make it a token. The text's length otherwise. */
function unfinishedWord(text: string): number {
  let start = text.length;
  while (start > 0 && text.length - start < MAX_HELD_CHARS && text.charCodeAt(start - 1) > 0x20) start--;
  // A cut must not fall between the halves of one character.
  if ((text.codePointAt(start - 1) ?? 0) > 0xffff) start--;
  return PLAIN_WORD.test(text.slice(Math.max(start, text.length - 200))) ? text.length : start;
}
