import type { LlamaModel, Token } from "node-llama-cpp";
import { endsGeneration } from "../internals.js";

/** Byte-level vocabularies write printable Latin-1 bytes as themselves and the rest, in order, from U+0100 up. */
const SHIFTED_BYTES = Array.from({ length: 256 }, (_, byte) => byte).filter(
  (byte) => byte <= 0x20 || (byte >= 0x7f && byte <= 0xa0) || byte === 0xad,
);

/**
 * The bytes that the grammar saw for a token. `model.detokenize` won't do: it can't return part of a character, and
 * for some vocabularies, SmolLM3's among them, it drops the space from tokens such as " ." and " !=".
 */
export function bytesOf(model: LlamaModel, token: Token): Buffer {
  const vocabulary = model.fileInfo.metadata.tokenizer.ggml;
  const entry = vocabulary.tokens[token] ?? "";
  const attributes = model.getTokenAttributes(token);
  if (attributes.byte) return Buffer.from(entry.slice("<0x".length, -1), "hex");
  if (!attributes.normal) return Buffer.from(entry);
  if (vocabulary.model !== "gpt2") return Buffer.from(entry.replaceAll("▁", " "));
  const codes = Array.from(entry, (character) => character.charCodeAt(0));
  return Buffer.from(codes.map((code) => SHIFTED_BYTES[code - 0x100] ?? code));
}

/** The model's usual tokens for as much of `text` as they spell exactly, and with no control token among them. */
export function spellAsUsual(model: LlamaModel, text: string): Token[] {
  let rest = Buffer.from(text);
  const tokens: Token[] = [];
  for (const token of model.tokenize(text, true, "trimLeadingSpace")) {
    const bytes = bytesOf(model, token);
    if (model.getTokenAttributes(token).control || endsGeneration(model, token)) break;
    if (!bytes.equals(rest.subarray(0, bytes.length))) break;
    tokens.push(token);
    rest = rest.subarray(bytes.length);
  }
  return tokens;
}

export function endsMidCharacter(bytes: Buffer): boolean {
  const start = bytes.findLastIndex((byte) => (byte & 0xc0) !== 0x80);
  const lead = bytes[start] ?? 0;
  const length = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : lead >= 0xc0 ? 2 : 1;
  return bytes.length - start < length;
}
