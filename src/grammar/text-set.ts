import { choice, type Expression, sequence, type Term } from "./expressions.js";
import type { Rules } from "./rules.js";

/** Up to this many texts cost llama.cpp little as a flat list. */
const MAX_FLAT = 8;
const MAX_DEPTH = 64;

/** One of `texts`, as a trie: the time that a flat list takes to match grows with the square of its length. */
export function oneOfTexts(rules: Rules, hint: string, texts: readonly string[]): Expression {
  function oneOf(sorted: readonly string[], depth: number): Expression {
    if (sorted.length <= MAX_FLAT || depth > MAX_DEPTH) return choice(sorted);
    const byFirst = new Map<number | undefined, string[]>();
    for (const text of sorted) {
      if (!byFirst.get(text.codePointAt(0))?.push(text)) byFirst.set(text.codePointAt(0), [text]);
    }
    return choice([...byFirst.values()].map((group) => startingAlike(group, depth)));
  }

  function startingAlike(sorted: readonly string[], depth: number): Term {
    const start = commonStart(sorted[0] as string, sorted.at(-1) as string);
    if (sorted.length === 1) return start;
    const endings = sorted.map((text) => text.slice(start.length));
    return sequence(start, rules.add(hint, oneOf(endings, depth + 1)));
  }

  return oneOf([...new Set(texts)].sort(), 0);
}

function commonStart(a: string, b: string): string {
  let length = 0;
  for (const character of a) {
    if (!b.startsWith(character, length)) break;
    length += character.length;
  }
  return a.slice(0, length);
}
