/** The right-hand side of a grammar rule, as data. */
export type Expression =
  | { readonly kind: "literal"; readonly text: string }
  | { readonly kind: "class"; readonly characters: string; readonly negated: boolean }
  | { readonly kind: "ref"; readonly name: string }
  | { readonly kind: "sequence"; readonly items: readonly Expression[] }
  | { readonly kind: "choice"; readonly options: readonly Expression[] }
  | { readonly kind: "repeat"; readonly item: Expression; readonly min: number; readonly max: number };

/** Above 2,000 llama.cpp silently removes the bound, and older servers drop the whole grammar. */
export const MAX_REPETITIONS = 1000;

/** A string stands for that literal text. */
export type Term = Expression | string;

export function toExpression(term: Term): Expression {
  return typeof term === "string" ? { kind: "literal", text: term } : term;
}

/** One character that is among `characters`, or is not. */
export function characterClass(characters: string, negated: boolean): Expression {
  return { kind: "class", characters, negated };
}

export function anyBut(characters: string): Expression {
  return characterClass(characters, true);
}

export function ref(name: string): Expression {
  return { kind: "ref", name };
}

export function sequence(...items: readonly Term[]): Expression {
  return { kind: "sequence", items: items.filter((item) => item !== "").map(toExpression) };
}

export function choice(options: readonly Term[]): Expression {
  return { kind: "choice", options: options.map(toExpression) };
}

export function repeat(item: Term, min: number, max: number = Infinity): Expression {
  if (min > MAX_REPETITIONS || (Number.isFinite(max) && max > MAX_REPETITIONS)) {
    throw new RangeError(`llama.cpp cannot hold a repetition of {${min},${max}}: chain blocks instead`);
  }
  return max === 0 ? sequence() : { kind: "repeat", item: toExpression(item), min, max };
}

export function optional(item: Term): Expression {
  return repeat(item, 0, 1);
}
