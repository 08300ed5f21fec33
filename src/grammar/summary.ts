import { ref } from "./expressions.js";
import { assembleGrammar, Rules } from "./rules.js";

/** The grammar of the summary that stands in for compacted steps. */
export function summaryGrammar(): string {
  const rules = new Rules();
  rules.include("summary");
  rules.define("root", ref("summary"));
  return assembleGrammar(rules);
}
