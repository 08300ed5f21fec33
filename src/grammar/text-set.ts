import { choice, type Expression, sequence, type Term } from "./expressions.js";
import type { Rules } from "./rules.js";

/** Up to this many texts cost llama.cpp little as a flat list. */
const MAX_FLAT = 8;
const MAX_DEPTH = 64;

/** A text, and what follows it. */
export type Branch = readonly [text: string, then: Term];

export function oneOfTexts(rules: Rules, hint: string, texts: readonly string[]): Expression {
  return oneOfBranches(
    rules,
    hint,
    [...new Set(texts)].map((text) => [text, ""]),
  );
}

/** As a trie: the time that a flat list takes to match grows with the square of its length. */
export function oneOfBranches(rules: Rules, hint: string, branches: readonly Branch[]): Expression {
  function oneOf(sorted: readonly Branch[], depth: number): Expression {
    if (sorted.length <= MAX_FLAT || depth > MAX_DEPTH || sorted.at(-1)?.[0] === "") return choice(sorted.map(whole));
    const byFirst = new Map<number | undefined, Branch[]>();
    for (const branch of sorted) {
      const first = branch[0].codePointAt(0);
      if (!byFirst.get(first)?.push(branch)) byFirst.set(first, [branch]);
    }
    return choice([...byFirst.values()].map((group) => startingAlike(group, depth)));
  }

  function startingAlike(sorted: readonly Branch[], depth: number): Term {
    const [first, last] = [sorted[0] as Branch, sorted.at(-1) as Branch];
    if (sorted.length === 1) return whole(first);
    const start = commonStart(first[0], last[0]);
    const endings = sorted.map(([text, then]): Branch => [text.slice(start.length), then]);
    return sequence(start, rules.add(hint, oneOf(endings, depth + 1)));
  }

  return oneOf(
    branches.toSorted(([a], [b]) => Number(a > b) - Number(a < b)),
    0,
  );
}

function whole([text, then]: Branch): Term {
  return then === "" ? text : sequence(text, then);
}

function commonStart(a: string, b: string): string {
  let length = 0;
  for (const character of a) {
    if (!b.startsWith(character, length)) break;
    length += character.length;
  }
  return a.slice(0, length);
}
