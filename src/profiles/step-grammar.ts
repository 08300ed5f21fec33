import type { ToolSpec } from "../core/calls.js";
import { choice, optional, ref, repeat, sequence } from "../grammar/expressions.js";
import { type Prelude, preludeThenAction } from "../grammar/prelude.js";
import { assembleGrammar, Rules } from "../grammar/rules.js";
import type { CallSyntax, Profile } from "./profile.js";

/** What a step may do once its thought is over. */
export interface Action {
  readonly tools: readonly ToolSpec[];
  /** Whether it may write prose, alone or before its calls. */
  readonly prose: boolean;
}

export function stepGrammar(profile: Profile, prelude: Prelude, action: Action): string {
  const { open, close } = profile.calls;
  const rules = new Rules();
  rules.include(profile.grammarFile);
  rules.define("root", preludeThenAction(rules, prelude, profile.thought));

  const gap = repeat("\n", 0, 2);
  const calls = ref("calls");
  const free = choice([calls, sequence(ref("prose"), optional(calls))]);
  rules.define("action", sequence(gap, action.prose ? free : calls));
  rules.define(
    "calls",
    sequence(ref("call"), repeat(sequence(gap, ref("call")), 0, profile.maxCalls - 1), optional("\n")),
  );
  rules.define("call", sequence(open, ref("call-body"), close));
  return assembleGrammar(rules, callRules(profile.calls, action.tools));
}

const callRulesByTools = new WeakMap<readonly ToolSpec[], Map<CallSyntax, Rules>>();

/** The costly part of a grammar, built once for a tool set. */
function callRules(syntax: CallSyntax, tools: readonly ToolSpec[]): Rules {
  const bySyntax = callRulesByTools.get(tools) ?? new Map<CallSyntax, Rules>();
  callRulesByTools.set(tools, bySyntax);
  const known = bySyntax.get(syntax);
  if (known) return known;
  const rules = new Rules();
  rules.define("call-body", syntax.grammar(rules, tools));
  bySyntax.set(syntax, rules);
  return rules;
}
