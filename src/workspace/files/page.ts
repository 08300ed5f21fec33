import { countLines, headOf } from "../../core/text.js";
import { decodeText } from "./text-file.js";

const NEWLINE = 0x0a;
/** UTF-8 spends at most three bytes on one UTF-16 unit. */
const MAX_BYTES_PER_CHAR = 3;

export interface Page {
  /** Empty when the file ends before the first line asked for. */
  readonly text: string;
  /** How many lines of the file `text` holds, a cut one included. */
  readonly lines: number;
  /** The first line alone is longer than a page. */
  readonly lineCut: boolean;
  readonly more: boolean;
}

/**
 * Whole lines from `firstLine` on, leaving room for `extraPerLine` characters more on each. Reads no further than the
 * page needs, and holds little more than the page.
 */
export async function readPage(
  chunks: AsyncIterable<Buffer> | Iterable<Buffer>,
  firstLine: number,
  maxLines: number,
  maxChars: number,
  extraPerLine = 0,
): Promise<Page> {
  const ahead = decodeText(await bytesFromLine(chunks, firstLine, (maxChars + 4) * MAX_BYTES_PER_CHAR));
  let end = 0;
  for (let lines = 0; lines < maxLines && end < ahead.length; lines++) {
    const next = ahead.indexOf("\n", end) + 1 || ahead.length;
    if (next + lines * extraPerLine > maxChars) break;
    end = next;
  }
  const lineCut = end === 0 && ahead !== "";
  const text = lineCut ? headOf(ahead, maxChars) : ahead.slice(0, end);
  return { text, lines: countLines(text), lineCut, more: text.length < ahead.length };
}

async function bytesFromLine(
  chunks: AsyncIterable<Buffer> | Iterable<Buffer>,
  firstLine: number,
  maxBytes: number,
): Promise<Buffer> {
  const kept: Buffer[] = [];
  let keptBytes = 0;
  let line = 1;
  for await (const chunk of chunks) {
    let start = 0;
    while (line < firstLine) {
      start = chunk.indexOf(NEWLINE, start) + 1;
      if (start === 0) break;
      line++;
    }
    if (line < firstLine) continue;
    kept.push(chunk.subarray(start));
    keptBytes += chunk.length - start;
    if (keptBytes >= maxBytes) break;
  }
  return Buffer.concat(kept, Math.min(keptBytes, maxBytes));
}
