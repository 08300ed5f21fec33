import type { PreludeVariant } from "../core/transcript.js";
import { anyBut, choice, type Expression, MAX_REPETITIONS, ref, repeat, sequence } from "./expressions.js";
import type { Rules } from "./rules.js";
import { leadsOf, textUntil } from "./text-until.js";

const CHARS_PER_TOKEN = 4;

/** What `grammars/hand-off.gbnf` lets a thought run past its bound. */
export const SENTENCE_END_CHARS = 120;
/** What ends a sentence there. */
const STOPS = ".!?\n\u3002\uFF01\uFF1F";
export const SENTENCE_STOP = new RegExp(`[${STOPS}]`);

export type Prelude =
  /** With `spent`, for the rest of a thought that is open and already has that many characters. */
  | { readonly variant: "bounded"; readonly chars: number; readonly handOff: string | false; readonly spent?: number }
  | { readonly variant: "unbounded" }
  | { readonly variant: "disabled" };

export function preludeFor(variant: PreludeVariant, budget: number | null, handOff: string | false): Prelude {
  return variant === "bounded" ? { variant, chars: (budget ?? 0) * CHARS_PER_TOKEN, handOff } : { variant };
}

/** How a model family writes its thought. */
export interface ThoughtSyntax {
  /** Names its rules in the grammar. */
  readonly rule: string;
  /** What the model writes to start a thought, which it may also skip. Empty where the prompt has opened it. */
  readonly open: string;
  readonly close: string;
  /** The markers that a thought cannot hold. One of them is the start of `close`, or all of it. */
  readonly without: readonly string[];
  /** What the template puts between a thought and its close. */
  readonly pad: string;
  /** What the template puts between the close and the action. */
  readonly gap: string;
  /** Whether opening a call ends the thought as well. */
  readonly closedByCall: boolean;
}

/** The body of `root`: a thought of the given variant, then the rule `action`, or `calls` with no close between. */
export function preludeThenAction(rules: Rules, prelude: Prelude, syntax: ThoughtSyntax | undefined): Expression {
  const action = ref("action");
  if (!syntax || prelude.variant === "disabled") return action;

  const { character, tail } = textUntil(rules, syntax.rule, syntax.without);
  const closed = sequence(syntax.close, action);
  const ownEnd = sequence(tail, syntax.closedByCall ? choice([closed, ref("calls")]) : closed);
  let thinking = sequence(repeat(character, 0), ownEnd);
  if (prelude.variant === "bounded") {
    const { fewer, exactly } = countedRuns(rules, character, prelude.chars - (prelude.spent ?? 0));
    thinking = choice([
      sequence(rules.define("thought", fewer), ownEnd),
      sequence(rules.define("full-thought", exactly), handOffRule(rules, prelude.handOff, syntax), closed),
    ]);
    if (prelude.spent !== undefined) return thinking;
  }
  return syntax.open ? choice([sequence(syntax.open, thinking), action]) : thinking;
}

function handOffRule(rules: Rules, line: string | false, { without }: ThoughtSyntax): Expression | "" {
  if (line === false) return "";
  rules.include("hand-off");
  rules.define("sentence-char", anyBut(leadsOf(without) + STOPS));
  return rules.define("hand-off", sequence(ref("sentence-end"), `${line}\n`));
}

/** Runs of fewer than `count` items, and of exactly that many. Each length has one parse, so stacks stay few. */
function countedRuns(rules: Rules, item: Expression, count: number): { fewer: Expression; exactly: Expression } {
  const blocks = Math.floor((count - 1) / MAX_REPETITIONS);
  const rest = count - blocks * MAX_REPETITIONS;
  if (blocks === 0) return { fewer: repeat(item, 0, rest - 1), exactly: repeat(item, rest, rest) };

  const block = rules.define("thought-block", repeat(item, MAX_REPETITIONS, MAX_REPETITIONS));
  const allBlocks = repeat(block, blocks, blocks);
  return {
    fewer: choice([
      sequence(repeat(block, 0, blocks - 1), repeat(item, 0, MAX_REPETITIONS - 1)),
      sequence(allBlocks, repeat(item, 0, rest - 1)),
    ]),
    exactly: sequence(allBlocks, repeat(item, rest, rest)),
  };
}
