import type { Expression } from "./expressions.js";

const ESCAPES: Readonly<Record<string, string>> = { '"': '\\"', "\\": "\\\\", "\n": "\\n" };

export function toGbnf(expression: Expression): string {
  switch (expression.kind) {
    case "literal":
      return `"${expression.text.replace(/["\\\p{Cc}]/gu, escapeCharacter)}"`;
    case "class":
      return `[${expression.negated ? "^" : ""}${expression.characters.replace(/[-[\]\\^\p{Cc}]/gu, escapeCharacter)}]`;
    case "ref":
      return expression.name;
    case "sequence":
      return expression.items.map(inSequence).join(" ") || '""';
    case "choice":
      return expression.options.map(toGbnf).join(" | ");
    case "repeat": {
      const { item, min, max } = expression;
      const atomic = item.kind === "ref" || item.kind === "class" || item.kind === "literal";
      return (atomic ? toGbnf(item) : `(${toGbnf(item)})`) + quantifier(min, max);
    }
  }
}

function inSequence(item: Expression): string {
  return item.kind === "choice" ? `(${toGbnf(item)})` : toGbnf(item);
}

function quantifier(min: number, max: number): string {
  if (max === Infinity) return min === 0 ? "*" : `{${min},}`;
  if (min === max) return `{${min}}`;
  return min === 0 && max === 1 ? "?" : `{${min},${max}}`;
}

function escapeCharacter(character: string): string {
  return ESCAPES[character] ?? `\\x${character.charCodeAt(0).toString(16).padStart(2, "0")}`;
}
