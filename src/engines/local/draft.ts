import type { LlamaModel, Token } from "node-llama-cpp";
import type { Lookup } from "./lookup.js";
import { spellAsUsual } from "./spelling.js";

export function draftTokens(model: LlamaModel, lookup: Lookup, forced: string, known: number): Token[] {
  const guess = lookup.guess(forced);
  if (!guess || guess.matched < 12) return [];
  return spellAsUsual(model, forced + guess.text).slice(0, 4 - (known % 4));
}
