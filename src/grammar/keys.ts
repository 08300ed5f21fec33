import { choice, type Expression, repeat, sequence, type Term } from "./expressions.js";
import type { Rules } from "./rules.js";

/** Matches one character of a key, but none of `excluded`, which are characters of plain keys. */
export type KeyCharacter = (excluded: string) => Term;

/** Every notation spells such a key as it is. */
export function isPlainKey(key: string): boolean {
  return /^[\w$-]{1,64}$/.test(key);
}

/** Any key but the plain ones of `listed`. If a listed key also matched as an unlisted one, its value would have two parses. */
export function unlistedKey(
  rules: Rules,
  hint: string,
  listed: readonly string[],
  character: KeyCharacter,
): Expression {
  const anyRest = rules.add(`${hint}-key`, repeat(character(""), 0));

  function otherThan(keys: readonly string[]): Expression {
    if (keys.length === 0) return anyRest;
    const firsts = [...new Set(keys.map((key) => key.slice(0, 1)).filter(Boolean))];
    const following = (first: string): string[] => keys.filter((key) => key[0] === first).map((key) => key.slice(1));
    const options = [
      ...firsts.map((first) => sequence(first, otherThan(following(first)))),
      sequence(character(firsts.join("")), anyRest),
      ...(keys.includes("") ? [] : [""]),
    ];
    return rules.add(`${hint}-key`, choice(options));
  }

  return otherThan(listed.filter((key) => key === "" || isPlainKey(key)));
}
