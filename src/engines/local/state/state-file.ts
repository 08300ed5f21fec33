import { createReadStream } from "node:fs";
import { open, stat, writeFile } from "node:fs/promises";

// llama.cpp's sequence state file, in 32-bit words: a magic number, a version, a count, that many tokens, then each
// of the model's caches. An attention cache starts with its number of streams, then has a count of cells and the cells
// for each. A context has one stream a sequence. A model with a sliding window has two attention caches.
const HEADER_WORDS = 3;
const WORD = 4;

/** The tokens whose state a file holds. */
export async function readStateTokens(path: string): Promise<Uint32Array> {
  const [, , count = 0] = await readWords(path, 0, HEADER_WORDS);
  return readWords(path, HEADER_WORDS * WORD, count);
}

/** Copies a state from a context of one sequence to one of `sequences`. */
export async function widenState(from: string, to: string, sequences: number, hasWindow: boolean): Promise<void> {
  const { size } = await stat(from);
  const first = (HEADER_WORDS + (await readStateTokens(from)).length) * WORD;
  const starts = hasWindow ? [first, await endOfCache(from, first)] : [first];
  if (starts[1] && (await endOfCache(from, starts[1])) !== size) throw new Error(`${from} has an unknown layout.`);
  const part = (start: number, end: number): AsyncIterable<Buffer> =>
    createReadStream(from, { start, end: end - 1, highWaterMark: 1 << 20 });
  // The zeros after the count are empty streams. llama.cpp loads the one with cells into whichever sequence asks.
  const streams = new Uint32Array(sequences).with(0, sequences);
  await writeFile(to, part(0, first));
  for (const [index, start] of starts.entries()) {
    await writeFile(to, streams, { flag: "a" });
    await writeFile(to, part(start + WORD, starts[index + 1] ?? size), { flag: "a" });
  }
}

/**
 * Where an attention cache of one stream ends. Each cell has three words. Four follow that describe the data, and then
 * each layer's keys and each layer's values, after three words that give a row's size.
 */
async function endOfCache(path: string, start: number): Promise<number> {
  const [, cells = 0] = await readWords(path, start, 2);
  let at = start + (2 + 3 * cells) * WORD;
  const [transposed, layers = 0] = await readWords(path, at, 2);
  at += 4 * WORD;
  for (let tensor = 0; tensor < 2 * layers; tensor++) {
    const [, bytes = 0, width = 0] = await readWords(path, at, 3);
    at += 3 * WORD + cells * bytes * (transposed && tensor >= layers ? width : 1);
  }
  return at;
}

async function readWords(path: string, byte: number, count: number): Promise<Uint32Array> {
  if (byte + count * WORD > (await stat(path)).size) throw new Error(`${path} is cut short.`);
  const words = new Uint32Array(count);
  const file = await open(path);
  await file.read(words, 0, words.byteLength, byte).finally(() => file.close());
  return words;
}
