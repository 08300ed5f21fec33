import { countNewlines } from "../../core/text.js";
import { isTestFile } from "../../workspace/files/tested-code.js";
import type { Place } from "../../workspace/place.js";
import { type Declaration, isPreamble } from "../../workspace/symbols/outline.js";
import { openSource, type SourceFile } from "../context/source-file.js";

/** What is ranked: a declaration, or all of a file that lies in none. */
export interface Part {
  readonly file: SourceFile;
  readonly declaration?: Declaration;
  readonly isFunction: boolean;
  /** The numbers of its own lines. A class's are those that no member has. */
  readonly lines: readonly number[];
  readonly text: string;
}

export interface PartedFile {
  readonly file: SourceFile;
  readonly parts: readonly Part[];
  /** The part that holds each line, by the line's number less one. */
  readonly byLine: readonly Part[];
}

/** Hidden folders, and packages that were installed inside the workspace. */
const FOREIGN = /(^|\/)(\.|(node_modules|site-packages)\/)/;

/** Whether a fault or a change may be looked for in this file. */
export function isOwnCode(path: string): boolean {
  return !FOREIGN.test(path) && !isTestFile(path);
}

/** Reads and parses each file once, so that all the evidence about a definition meets in one `Part`. */
export class PartedFiles {
  readonly #opened = new Map<string, Promise<PartedFile | undefined>>();

  constructor(readonly place: Place) {}

  open(path: string): Promise<PartedFile | undefined> {
    const opened = this.#opened.get(path) ?? openSource(path, this.place).then((file) => file && parted(file));
    this.#opened.set(path, opened);
    return opened;
  }

  async partAt(path: string, line: number): Promise<Part | undefined> {
    return (await this.open(path))?.byLine[line - 1];
  }
}

function parted(file: SourceFile): PartedFile {
  const texts = file.text.split("\n");
  const functions = new Set<Declaration>(file.outline?.functions);
  const partFor = (declaration?: Declaration) => ({
    file,
    declaration,
    isFunction: declaration !== undefined && functions.has(declaration),
    lines: [] as number[],
    text: "",
  });
  const rest = partFor();
  const parts = [rest];
  const byLine = texts.map(() => rest);
  let [offset, row] = [0, 0];
  for (const declaration of (file.outline?.declarations ?? []).toSorted((a, b) => a.start - b.start)) {
    const { start, end } = declaration;
    row += countNewlines(file.text, offset, start);
    offset = start;
    const part = partFor(declaration);
    parts.push(part);
    let first = row;
    while (byLine[first - 1] === byLine[row] && isPreamble(texts[first - 1] as string)) first--;
    byLine.fill(part, first, row + countNewlines(file.text, start, end) + 1);
  }
  for (const [at, part] of byLine.entries()) {
    part.lines.push(at + 1);
    part.text += `${texts[at]}\n`;
  }
  return { file, parts, byLine };
}
