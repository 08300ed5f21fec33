import { digestOf } from "../../core/text.js";

/** Lines from 1, both ends included. */
type LineRange = readonly [first: number, last: number];

interface Knowledge {
  readonly digest: string;
  readonly pages: readonly LineRange[];
  /** The first step that the model can have written with the whole content in view. */
  readonly knownFrom: number;
}

function linesCovered(pages: readonly LineRange[]): number {
  return pages
    .toSorted(([a], [b]) => a - b)
    .reduce((covered, [first, last]) => (first <= covered + 1 ? Math.max(covered, last) : covered), 0);
}

/** What the model has seen of each file and which edits it has made, by resolved path. */
export class FileMemory {
  readonly #files = new Map<string, Knowledge>();
  readonly #edits = new Map<string, string>();
  #step = 0;

  beginStep(): void {
    this.#step++;
  }

  /** Edits stay on record: a model that lost its history is the likeliest to repeat one. */
  forgetContent(kept: readonly string[]): void {
    for (const path of this.#files.keys()) {
      if (!kept.includes(path)) this.#files.delete(path);
    }
  }

  /** Content shown in this step counts from the next: this step's calls were written before the model saw it. */
  noteShown(path: string, content: Buffer, page: LineRange, lineCount: number): void {
    const digest = digestOf(content);
    const earlier = this.#files.get(path);
    const same = earlier?.digest === digest ? earlier : undefined;
    if (same && Number.isFinite(same.knownFrom)) return;
    const pages = [...(same?.pages ?? []), page];
    this.#files.set(path, { digest, pages, knownFrom: linesCovered(pages) >= lineCount ? this.#step + 1 : Infinity });
  }

  noteWritten(path: string, content: Buffer): void {
    this.#files.set(path, { digest: digestOf(content), pages: [], knownFrom: this.#step });
  }

  /** Counts from the next step: a write in the same step would blindly undo the edit. */
  noteEdited(path: string, before: Buffer, after: Buffer): void {
    const earlier = this.#files.get(path);
    if (earlier?.digest !== digestOf(before)) return;
    this.#files.set(path, {
      digest: digestOf(after),
      pages: [],
      knownFrom: Math.max(earlier.knownFrom, this.#step + 1),
    });
  }

  knows(path: string, content: Buffer): boolean {
    const known = this.#files.get(path);
    return known !== undefined && known.knownFrom <= this.#step && known.digest === digestOf(content);
  }

  noteInserted(edit: readonly [path: string, old: string, replacement: string], inserted: string): void {
    this.#edits.set(digestOf(JSON.stringify(edit)), inserted);
  }

  /** What this very edit put into the file, if it ran before. */
  insertedBy(edit: readonly [path: string, old: string, replacement: string]): string | undefined {
    return this.#edits.get(digestOf(JSON.stringify(edit)));
  }
}
