import { countNewlines } from "../../core/text.js";
import { importedFiles, isTestFile } from "../../workspace/files/tested-code.js";
import type { Place } from "../../workspace/place.js";
import type { Definition } from "../../workspace/symbols/outline.js";
import type { Location } from "../locate/location.js";
import { SMALL_FILE_CHARS } from "../locate/show.js";
import { openSource, type SourceFile } from "./source-file.js";

const MAX_EXCERPTS = 6;
const MAX_OPENED = 48;

/** A whole file, or one function of a file that is too large for that. */
export interface Excerpt {
  readonly file: SourceFile;
  readonly definition?: Definition;
  /** For a test, the files that it imports. */
  readonly tests: readonly string[];
}

export function textOf({ file, definition }: Excerpt): string {
  return file.text.slice(definition?.start, definition?.end).replace(/\n$/, "");
}

function lineOf({ text }: SourceFile, offset: number): number {
  return countNewlines(text, 0, offset) + 1;
}

/** Collects what fits of files, in the order asked for. */
export class Excerpts {
  readonly all: Excerpt[] = [];
  /** The files that were asked for by path, whether or not they fitted. */
  readonly opened = new Set<string>();
  chars = 0;

  constructor(
    private readonly place: Place,
    /** Of a file that does not fit, the functions with these names are taken. */
    private readonly names: ReadonlySet<string>,
  ) {}

  /** `maxChars` counts all that has been collected. */
  async add(paths: readonly string[], maxChars: number): Promise<void> {
    const queue = new Set(paths);
    for (const path of queue) {
      if (this.all.length >= MAX_EXCERPTS || this.opened.size >= MAX_OPENED) return;
      const file = await openSource(path, this.place);
      if (!file || this.opened.has(file.name)) continue;
      this.opened.add(file.name);
      const isTest = isTestFile(file.name);
      const imports = isTest ? await importedFiles(file.target, file.text, this.place.workspace) : [];
      for (const name of imports) queue.add(name);
      if (this.#take({ file, tests: imports }, maxChars)) continue;
      for (const definition of file.outline?.functions ?? []) {
        if (this.names.has(definition.name)) this.#take({ file, definition, tests: [] }, maxChars);
      }
    }
  }

  /** Adds each location's file if that is small, or else its function. */
  async addLocations(locations: readonly Location[], maxChars: number): Promise<void> {
    for (const { path, name } of locations) {
      const file = await openSource(path, this.place);
      const taken = this.all.filter((excerpt) => excerpt.file.name === path);
      if (!file || taken.some(({ definition }) => !definition || definition.qualifiedName === name)) continue;
      const isSmall = taken.length === 0 && file.text.length <= SMALL_FILE_CHARS;
      if (isSmall && this.#take({ file, tests: [] }, maxChars)) continue;
      const definition = file.outline?.functions.find(({ qualifiedName }) => qualifiedName === name);
      if (definition) this.#take({ file, definition, tests: [] }, maxChars);
    }
  }

  #take(excerpt: Excerpt, maxChars: number): boolean {
    const chars = this.chars + textOf(excerpt).length;
    if (chars > maxChars || this.all.length >= MAX_EXCERPTS) return false;
    this.chars = chars;
    this.all.push(excerpt);
    return true;
  }
}

export function quoteExcerpt(excerpt: Excerpt): string {
  const { file, definition, tests } = excerpt;
  const part = definition ? ` from line ${lineOf(file, definition.start)}` : "";
  const role = tests.length > 0 ? `, a test of ${tests.join(", ")}` : "";
  return quoteText(file.name + part + role, textOf(excerpt));
}

export function quoteText(heading: string, text: string): string {
  return `Text of ${heading}:\n"""\n${text}\n"""`;
}
