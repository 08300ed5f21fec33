import type { JsonSchema, ToolSpec } from "../core/calls.js";
import { choice, type Expression, optional, ref, repeat, sequence } from "../grammar/expressions.js";
import { type Form, formRule } from "../grammar/form.js";
import { type Prelude, preludeThenAction } from "../grammar/prelude.js";
import { assembleGrammar, Rules } from "../grammar/rules.js";
import { ValueRules } from "../grammar/values.js";
import { JSON_VALUES } from "./calls/json-calls.js";
import type { CallSyntax, Profile } from "./profile.js";

/** What a step may do once its thought is over. */
export interface Action {
  /** With none, it can only write prose. */
  readonly tools: readonly ToolSpec[];
  /** Whether it may write prose, alone or before its calls. */
  readonly prose: boolean;
  /** Its prose is one JSON value of this schema, and no call follows that. */
  readonly json?: JsonSchema;
  /** Its prose has this shape, and it has no tools. */
  readonly form?: Form;
  /** With no prose allowed, it may also end without a call. */
  readonly mayEnd?: boolean;
  /** Lowers the profile's limit. */
  readonly maxCalls?: number;
}

const GAP = repeat("\n", 0, 2);

export function stepGrammar(profile: Profile, prelude: Prelude, action: Action): string {
  const { tools, json, maxCalls = Infinity } = action;
  const canCall = tools.length > 0;
  const thought = profile.thought && { ...profile.thought, closedByCall: profile.thought.closedByCall && canCall };
  const rules = new Rules();
  rules.include(profile.grammarFile);
  rules.define("root", preludeThenAction(rules, prelude, thought));
  rules.define("action", sequence(GAP, actionBody(rules, profile, action)));
  if (!canCall) return assembleGrammar(rules);

  const further = repeat(sequence(GAP, ref("call")), 0, Math.min(maxCalls, profile.maxCalls) - 1);
  rules.define("calls", sequence(ref("call"), further, optional("\n")));
  rules.define("call", sequence(profile.calls.open, ref("call-body"), profile.calls.close));
  if (!json) return assembleGrammar(rules, callRules(profile.calls, tools));
  // Numbered apart, a tool's rules could take the names of the answer's.
  rules.define("call-body", profile.calls.grammar(rules, tools));
  return assembleGrammar(rules);
}

function actionBody(rules: Rules, { proseRules }: Profile, { tools, prose, json, form, mayEnd }: Action): Expression {
  const calls = tools.length > 0 ? [ref("calls")] : [];
  if (form) return formRule(rules, form);
  if (!prose) return mayEnd ? optional(ref("calls")) : ref("calls");
  if (json) return choice([...calls, new ValueRules(rules, JSON_VALUES, json).schema(json, "answer")]);
  if (tools.length > 0) return choice([...calls, sequence(ref("prose"), optional(ref("calls")))]);
  // Where no call could be meant, prose may start with "<", as a page of HTML does.
  const markup = sequence(ref(`${proseRules}-run`), repeat(ref(`${proseRules}-char`), 0), ref(`${proseRules}-tail`));
  return choice([ref("prose"), markup]);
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
