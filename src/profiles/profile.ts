import type { ToolCall, ToolSpec } from "../core/calls.js";
import type { Sampling } from "../core/sampling.js";
import type { Segment } from "../core/segments.js";
import type { Entry, Preamble, PreludeVariant } from "../core/transcript.js";
import type { Expression } from "../grammar/expressions.js";
import type { ThoughtSyntax } from "../grammar/prelude.js";
import type { GrammarFile, Rules } from "../grammar/rules.js";
import type { Scanner } from "./calls/scanner.js";

export const MAX_CALLS = 8;

/** How a model family writes one call. */
export interface CallSyntax {
  readonly open: string;
  readonly close: string;
  /** What the template puts between prose and the first call, and between calls. */
  readonly afterProse: string;
  readonly separator: string;
  /** Whether strings are unescaped, and so cannot hold their own delimiter. */
  readonly rawStrings: boolean;
  /** What stands between `open` and `close` in a call of one of the tools. */
  grammar(rules: Rules, tools: readonly ToolSpec[]): Expression;
  parse(scanner: Scanner, tools: readonly ToolSpec[]): ToolCall;
  render(call: ToolCall): Segment[];
}

/** Everything that curb knows of one model family. */
export interface Profile {
  readonly name: string;
  readonly dialect: string;
  /** Every spelling that may be a structural token. */
  readonly markers: readonly string[];
  /** Markers that only curb writes. A grammar matches spelling, so these are banned as tokens. */
  readonly banned: readonly string[];
  /** Holds the rule `prose` and the thought's rules. */
  readonly grammarFile: GrammarFile;
  /** Names the rules `<name>-char`, `-run` and `-tail` that `prose` is made of. */
  readonly proseRules: string;
  /** Absent for a model that does not reason. */
  readonly thought?: ThoughtSyntax;
  readonly calls: CallSyntax;
  /** How many calls one step may make. */
  readonly maxCalls: number;
  sampling(prelude: PreludeVariant): Sampling;
  renderPreamble(preamble: Preamble): Segment[];
  /** The entries, then the opening of a step with the prelude `next`. */
  renderEntries(entries: readonly Entry[], next: PreludeVariant): Segment[];
}
