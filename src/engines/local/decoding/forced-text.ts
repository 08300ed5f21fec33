import type { LlamaModel, Token } from "node-llama-cpp";
import type { GrammarCursor } from "../internals.js";
import { bytesOf, spellAsUsual } from "./spelling.js";

/** Keeps one batch short enough to be interrupted. */
const MAX_BYTES = 128;
/** The end of a run that is cut there may be half a marker or word, which would be spelled in pieces. */
const UNSURE_BYTES = 32;

export interface Forced {
  /** Need no sampling. */
  readonly tokens: readonly Token[];
  /** The forced text after them, which is left to the model: its next token may hold that and more. */
  readonly rest: string;
}

export const NOTHING_FORCED: Forced = { tokens: [], rest: "" };

/** What the grammar leaves no choice about from here, in the model's usual tokens. The cursor does not move. */
export function forcedText(model: LlamaModel, cursor: GrammarCursor): Forced {
  let only = onlyByte(model, cursor);
  if (only === undefined) return NOTHING_FORCED;
  const ahead = cursor.clone();
  const bytes: Buffer[] = [];
  for (; only !== undefined && bytes.length < MAX_BYTES; only = onlyByte(model, ahead)) {
    bytes.push(bytesOf(model, only));
    ahead.advance(only);
  }
  // As a stream, so that half a character at the end is left out.
  const text = new TextDecoder("utf-8", { ignoreBOM: true }).decode(Buffer.concat(bytes), { stream: true });
  const tokens = spellAsUsual(model, text);
  const spelled = (): number => Buffer.concat(tokens.map((token) => bytesOf(model, token))).length;
  const last = tokens.at(-1);
  const mayGrow = last !== undefined && !model.getTokenAttributes(last).userDefined;
  if (mayGrow && spelled() === Buffer.byteLength(text)) tokens.pop();
  while (only !== undefined && spelled() > MAX_BYTES - UNSURE_BYTES) tokens.pop();
  return { tokens, rest: Buffer.from(text).subarray(spelled()).toString() };
}

/** The token for the one byte that may come next, unless there is a choice or the output may end. */
function onlyByte(model: LlamaModel, cursor: GrammarCursor): Token | undefined {
  let only: Token | undefined;
  for (const token of byteTokens(model)) {
    if (!cursor.admits(token)) continue;
    if (only !== undefined) return undefined;
    only = token;
  }
  const { eos } = model.tokens;
  return eos !== null && cursor.admits(eos) ? undefined : only;
}

const byteTokensByModel = new WeakMap<LlamaModel, readonly Token[]>();

/** One token for each byte, letters first, since two of those settle the question in most places. */
function byteTokens(model: LlamaModel): readonly Token[] {
  const known = byteTokensByModel.get(model);
  if (known) return known;
  const byByte = new Map<number, Token>();
  for (const [id, entry] of model.fileInfo.metadata.tokenizer.ggml.tokens.entries()) {
    if (entry.length !== 1 && !entry.startsWith("<0x")) continue;
    const [byte, ...more] = bytesOf(model, id as Token);
    if (byte !== undefined && more.length === 0) byByte.set(byte, id as Token);
  }
  const fromLetterA = (byte: number): number => (byte + 256 - 0x61) % 256;
  const tokens = [...byByte].sort(([a], [b]) => fromLetterA(a) - fromLetterA(b)).map(([, token]) => token);
  byteTokensByModel.set(model, tokens);
  return tokens;
}
