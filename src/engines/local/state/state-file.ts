import { createReadStream } from "node:fs";
import { open, stat, writeFile } from "node:fs/promises";

// llama.cpp's sequence state file, in 32-bit words: a magic number, a version, a count, that many tokens, then each
// of the model's caches. An attention cache starts with its number of streams, then has a count of cells and the cells
// for each. A context has one stream a sequence.
const HEADER_WORDS = 3;
const WORD = 4;

/** The tokens whose state a file holds. */
export async function readStateTokens(path: string): Promise<Uint32Array> {
  const [, , count = 0] = await readWords(path, 0, HEADER_WORDS);
  return readWords(path, HEADER_WORDS, count);
}

/** Copies the state of a model with one attention cache, from a context of one sequence to one of `sequences`. */
export async function widenState(from: string, to: string, sequences: number): Promise<void> {
  const streamsAt = HEADER_WORDS + (await readStateTokens(from)).length;
  const head = new Uint32Array(streamsAt + sequences);
  head.set(await readWords(from, 0, streamsAt));
  // The zeros after it are empty streams. llama.cpp loads the one with cells into whichever sequence asks.
  head[streamsAt] = sequences;
  await writeFile(to, head);
  await writeFile(to, createReadStream(from, { start: (streamsAt + 1) * WORD, highWaterMark: 1 << 20 }), { flag: "a" });
}

async function readWords(path: string, start: number, count: number): Promise<Uint32Array> {
  if ((start + count) * WORD > (await stat(path)).size) throw new Error(`${path} is cut short.`);
  const words = new Uint32Array(count);
  const file = await open(path);
  await file.read(words, 0, words.byteLength, start * WORD).finally(() => file.close());
  return words;
}
