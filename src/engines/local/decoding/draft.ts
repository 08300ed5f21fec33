import type { LlamaModel, Token } from "node-llama-cpp";
import type { Lookup } from "./lookup.js";
import { spellAsUsual } from "./spelling.js";

/** A shorter match is often chance, and a wrong draft costs most of a token's time. */
const MIN_MATCHED_CHARS = 12;
/** llama.cpp's CPU kernels take tokens in fours, and a larger batch costs no less for each. */
const BATCH_UNIT = 4;

/** Tokens that fill a batch of `known` ones with a guess at what follows. `forced` is text that is sure to. */
export function draftTokens(model: LlamaModel, lookup: Lookup, forced: string, known: number): Token[] {
  const guess = lookup.guess(forced);
  if (!guess || guess.matched < MIN_MATCHED_CHARS) return [];
  return spellAsUsual(model, forced + guess.text).slice(0, BATCH_UNIT - (known % BATCH_UNIT));
}
