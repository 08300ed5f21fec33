import type { FamilyVocabulary } from "./thinker-families.js";

/** `wide` is CJK characters, a token each, and emoji, three tokens each. */
export type Favour = "words" | "bytes" | "wide";

export interface VocabularyEntry {
  /** As the GGUF file spells it. */
  readonly text: string;
  readonly type: number;
  readonly bias: number;
}

const TOKEN_TYPE = { normal: 1, control: 3, userDefined: 4 } as const;

/** So far apart that a tier is sampled only where the grammar allows nothing above it. */
const BIAS = { stop: 0.7, favoured: 0, ender: -14, thoughtOpener: -20, marker: -26, other: -32, role: -50 } as const;

const WORDS = `maybe perhaps however consider another because therefore actually suppose really whether instead possible
  question answer reason though before further careful likely unless between simply indeed rather detail option problem
  approach result earlier certain roughly although example method second wonder recall`
  .split(/\s+/)
  .map((word) => ` ${word}`);
const LETTERS = [..."abcdefghijklmnopqrstuvwxyz "];
const CJK = [..."思考问题答案也许但是因为所以然后可能需要检查文件"];
const EMOJI_START = Buffer.from("😀").subarray(0, 2);
const ENDERS = ["}", "]", "</function>", "</tool_call>", "<tool_call|>"];
const THOUGHT_OPENERS = ["<think>", "<|channel>"];

/** A byte-level BPE vocabulary. Only words have merges, so other sampled tokens re-tokenize differently. */
export function buildVocabulary(
  family: FamilyVocabulary,
  favour: Favour,
): { entries: VocabularyEntry[]; merges: string[] } {
  const favoured = { words: WORDS, bytes: LETTERS, wide: [...CJK, EMOJI_START] }[favour];
  const biases = new Map<string, number>();
  const setBias = (pieces: readonly (string | Buffer)[], bias: number): void => {
    for (const piece of pieces) biases.set(byteLevel(piece), bias);
  };
  setBias(family.userDefined, BIAS.marker);
  setBias(family.control, BIAS.role);
  setBias([...THOUGHT_OPENERS, ...(family.openers ?? [])], BIAS.thoughtOpener);
  setBias([...ENDERS, ...family.ends], BIAS.ender);
  setBias(favoured, BIAS.favoured);
  setBias([".", family.stringCloser, ...family.ends.slice(0, 1)], BIAS.stop);
  if (favour === "wide") setBias([EMOJI_START], BIAS.stop);

  const wordStarts = [...WORDS, " ."].map(byteLevel).flatMap(prefixesOf);
  const bytes = Array.from({ length: 256 }, (_, byte) => Buffer.of(byte));
  const unmerged = [...bytes, ...CJK, EMOJI_START, "</function>", family.stringCloser, ...(family.openers ?? [])].map(
    byteLevel,
  );
  const types = new Map<string, number>([
    ...[...unmerged, ...wordStarts].map((text) => [text, TOKEN_TYPE.normal] as const),
    ...[...family.control, ...family.ends].map((text) => [text, TOKEN_TYPE.control] as const),
    ...family.userDefined.map((text) => [text, TOKEN_TYPE.userDefined] as const),
  ]);
  return {
    entries: Array.from(types, ([text, type]) => ({ text, type, bias: biases.get(text) ?? BIAS.other })),
    merges: Array.from(new Set(wordStarts), (start) => `${start.slice(0, -1)} ${start.slice(-1)}`),
  };
}

function prefixesOf(word: string): string[] {
  return Array.from({ length: word.length - 1 }, (_, index) => word.slice(0, index + 2));
}

function byteLevel(piece: string | Buffer): string {
  return String.fromCharCode(...Array.from(Buffer.from(piece), byteCharacter));
}

function byteCharacter(byte: number): number {
  if (byte <= 0x20) return 0x100 + byte;
  if (byte >= 0x7f && byte <= 0xa0) return 0x121 + (byte - 0x7f);
  return byte === 0xad ? 0x143 : byte;
}
