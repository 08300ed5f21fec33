import { choice, type Expression, optional, ref, repeat, sequence } from "./expressions.js";
import { assembleGrammar, Rules } from "./rules.js";

/** An answer of a fixed shape, to a question that curb asks. */
export type Form =
  | { readonly kind: "choice"; readonly options: readonly string[] }
  /** Some of the options, in their order, a line each; or else `none`, where there is one. */
  | { readonly kind: "list"; readonly options: readonly string[]; readonly none?: string }
  /** A fenced block whose text begins with `start`. Its fence is three backticks, and no line in it starts with that. */
  | { readonly kind: "code"; readonly language: string; readonly start: string }
  /** What stands in for compacted steps: three short lists. */
  | { readonly kind: "summary" };

export const FENCE = "```";

export function formRule(rules: Rules, form: Form): Expression {
  switch (form.kind) {
    case "choice":
      return choice(form.options);
    case "list": {
      const fromHere = form.options.reduceRight<Expression | undefined>((later, option) => {
        const taken = sequence(option, later ? optional(sequence("\n", later)) : "");
        return rules.add("listed", later ? choice([taken, later]) : taken);
      }, undefined);
      return choice([fromHere, form.none].filter((option) => option !== undefined));
    }
    case "summary":
      rules.include("summary");
      return ref("summary");
    case "code":
      rules.include("code");
      // The fence's last token often holds the line breaks after it.
      return sequence(
        `${FENCE}${form.language}\n${form.start}`,
        repeat(ref("code-line"), 1),
        FENCE,
        repeat("\n", 0, 2),
      );
  }
}

/** For a model that takes a grammar with no thought before it. */
export function formGrammar(form: Form): string {
  const rules = new Rules();
  rules.define("root", formRule(rules, form));
  return assembleGrammar(rules);
}
