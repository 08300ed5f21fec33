import type { Narrowing, Texts } from "../core/calls.js";
import { anyBut, choice, type Expression, repeat, sequence } from "./expressions.js";
import type { Rules } from "./rules.js";
import { type Branch, oneOfBranches } from "./text-set.js";

/** A text as it stands inside a notation's string, or undefined where the notation can't hold it. */
export type Spelling = (text: string) => string | undefined;

/** Each place where a line stands is a parse of its own, and so common a line would not tell them apart. */
const MAX_PLACES_OF_FIRST_LINE = 8;

/** No notation escapes the other characters, or ends a string at one. */
const PATH_REST = repeat(anyBut(`"\\<${String.fromCharCode(...Array(32).keys())}`), 0);

/** For a notation whose strings run unescaped up to `end`. */
export function rawUntil(end: string): Spelling {
  return (text) => (text.includes(end) ? undefined : text);
}

export function textsFor(narrowing: Narrowing, key: string | undefined): Texts | undefined {
  return key !== undefined && Object.hasOwn(narrowing, key) ? narrowing[key] : undefined;
}

/** The inside of a string that is one of `texts`. Undefined where the string had better stay free. */
export function narrowedText(rules: Rules, hint: string, texts: Texts, spell: Spelling): Expression | undefined {
  const all = texts.kind === "lines" ? [texts.text] : [...texts.texts, ...(texts.starts ?? [])];
  if (all.some((text) => spell(text) === undefined)) return undefined;
  const spelled = (text: string): string => spell(text) as string;
  const branches =
    texts.kind === "lines"
      ? lineBranches(rules, hint, texts.text, spelled)
      : [
          ...texts.texts.map((text): Branch => [spelled(text), ""]),
          ...(texts.starts ?? []).map((start): Branch => [spelled(start), PATH_REST]),
        ];
  return branches.length > 0 ? oneOfBranches(rules, hint, branches) : undefined;
}

/** Each line as a start, leading to the rest of the text. */
function lineBranches(rules: Rules, hint: string, text: string, spelled: (text: string) => string): Branch[] {
  const lines = text.split("\n");
  const after: Expression[] = [];
  for (let index = lines.length - 1; index >= 0; index--) {
    const next = lines[index + 1];
    const onward = next === undefined ? [] : [sequence(spelled(`\n${next}`), after[index + 1] as Expression)];
    after[index] = rules.add(hint, choice(["", ...(next ? [spelled("\n")] : []), ...onward]));
  }
  const places = new Map<string, number>();
  for (const line of lines) places.set(line.trim(), (places.get(line.trim()) ?? 0) + 1);
  return lines.flatMap((line, index) => {
    if (line.trim() === "" || (places.get(line.trim()) as number) > MAX_PLACES_OF_FIRST_LINE) return [];
    return [...new Set([line, line.trimStart()])].map((start): Branch => [spelled(start), after[index] as Expression]);
  });
}
