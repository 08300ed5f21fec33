import { readFileSync } from "node:fs";
import { type Expression, ref, type Term, toExpression } from "./expressions.js";
import { toGbnf } from "./gbnf.js";

/** A file in `grammars/`, without its extension. */
export type GrammarFile = "scalars" | "json-values" | "gemma-values" | "hand-off" | "summary" | "code";

/** Named rules, and the static files that they refer to. */
export class Rules {
  readonly files = new Set<GrammarFile>();
  readonly #lines: string[] = [];
  #names = 0;

  include(...files: readonly GrammarFile[]): void {
    for (const file of files) this.files.add(file);
  }

  define(name: string, body: Term): Expression {
    this.#lines.push(`${name} ::= ${toGbnf(toExpression(body))}`);
    return ref(name);
  }

  /** Defines a rule under a name that recalls `hint` and differs from every other. */
  add(hint: string, body: Term): Expression {
    return this.define(this.#freshName(hint), body);
  }

  /** Adds one rule for each `key`. The name is known before `build` runs, so the rule may refer to itself. */
  once<Key>(known: Map<Key, Expression>, key: Key, hint: string, build: () => Term): Expression {
    const existing = known.get(key);
    if (existing) return existing;
    const name = this.#freshName(hint);
    known.set(key, ref(name));
    return this.define(name, build());
  }

  toString(): string {
    return `${this.#lines.join("\n")}\n`;
  }

  #freshName(hint: string): string {
    // "n" sets the number apart from those that llama.cpp appends for its own rules.
    return `${hint.replace(/[^a-zA-Z0-9]+/g, "-").slice(0, 40)}-n${++this.#names}`;
  }
}

/** One GBNF text from sets of rules whose names do not collide. */
export function assembleGrammar(...parts: readonly Rules[]): string {
  const files = new Set(parts.flatMap((part) => [...part.files]));
  return [...parts.map(String), ...[...files].map(readGrammarFile)].join("\n");
}

const fileTexts = new Map<GrammarFile, string>();

function readGrammarFile(file: GrammarFile): string {
  const text = fileTexts.get(file) ?? readFileSync(new URL(`../../grammars/${file}.gbnf`, import.meta.url), "utf8");
  fileTexts.set(file, text);
  return text;
}
