import { CurbError } from "../core/errors.js";
import type { Sampled } from "../core/segments.js";
import type { AssistantEntry } from "../core/transcript.js";
import { type Prelude, SENTENCE_END_CHARS, SENTENCE_STOP } from "../grammar/prelude.js";
import { MalformedCall } from "../profiles/calls/scanner.js";
import { type ParsedAction, parseAction } from "../profiles/parse-action.js";
import { peekAction } from "../profiles/peek-action.js";
import type { Profile } from "../profiles/profile.js";
import type { Action } from "../profiles/step-grammar.js";
import { type Split, ThoughtSplitter } from "../profiles/thought-splitter.js";
import { Unframer } from "../profiles/unframer.js";
import { bareCall, mayBeBareCall } from "./bare-call.js";
import type { Fault } from "./model.js";

/** Bytes that are not UTF-8 may count as one character in llama.cpp and as several here. */
const COUNTING_SLACK = 64;

export class GrammarIgnoredError extends CurbError {
  override name = "GrammarIgnoredError";

  constructor(evidence: string) {
    super(
      `The engine ignored curb's grammar (${evidence}), so the budget cannot hold. Use a current llama-server, with no proxy that drops "grammar"; its log says why it refused one.`,
    );
  }
}

/** What one step has generated so far, checked against what its grammar allows. */
export class StepOutput {
  readonly tokens: number[] = [];
  thoughtTokens = 0;
  actionTokens = 0;
  /** Tokens that the model sampled, which leaves out those that curb appended. */
  sampledTokens = 0;
  readonly #splitter: ThoughtSplitter;
  readonly #unframer: Unframer | undefined;
  #text = "";
  #thought = "";
  #action = "";
  #callOpened = false;
  #closedByCurb = false;

  constructor(
    private readonly profile: Profile,
    private prelude: Prelude,
    private readonly action: Action,
    private readonly takesBareCalls: boolean = false,
  ) {
    this.#splitter = new ThoughtSplitter(profile, prelude.variant);
    this.#unframer = profile.headers && new Unframer(profile.headers, profile.calls.open);
  }

  get isThinking(): boolean {
    return this.#splitter.phase === "thought";
  }

  /** Whether the action is free text, and has opened no call so far. */
  get isProse(): boolean {
    return !this.#callOpened && !this.action.json && !this.action.form;
  }

  get beganCall(): boolean {
    return this.#callOpened && !this.#isVerbatim;
  }

  /** What is sure of the action so far. */
  peek(): ParsedAction | undefined {
    if (this.#isVerbatim) {
      const mayBeCall = this.profile.calls.open.startsWith(this.#action.trim());
      return mayBeCall ? undefined : { prose: this.#action.trim(), calls: [] };
    }
    const action = peekAction(this.#action, this.profile.calls, this.action.tools);
    return this.takesBareCalls && action && mayBeBareCall(action.prose, this.action.tools) ? undefined : action;
  }

  /** From here on the grammar itself is ending the thought. */
  get reachedBound(): boolean {
    return this.prelude.variant === "bounded" && this.#splitter.units >= this.prelude.chars;
  }

  /** Whether the last sentence is over, so that the grammar leaves only the hand-off and the close. */
  get isHandingOff(): boolean {
    if (this.#splitter.isClosing) return true;
    if (!this.reachedBound || this.prelude.variant !== "bounded") return false;
    const past = this.#splitter.units - this.prelude.chars;
    return this.prelude.handOff === false || (past > 0 && SENTENCE_STOP.test([...this.#thought].slice(-past).join("")));
  }

  get cut(): boolean {
    return this.reachedBound || this.#closedByCurb;
  }

  /** The model's own thought, without the hand-off that the grammar forced. */
  get reasoning(): string {
    if (!this.reachedBound || this.prelude.variant !== "bounded" || this.prelude.handOff === false)
      return this.#thought;
    const line = `${this.prelude.handOff}\n`;
    return this.#thought.endsWith(line) ? this.#thought.slice(0, -line.length).replace(/( |\n\n)$/, "") : this.#thought;
  }

  push({ text, tokens }: Sampled): Split {
    const split = this.#splitter.push(text);
    this.#append({ text, tokens });
    this.#thought += split.thought;
    this.#action += this.#unframer?.push(split.action) ?? split.action;
    this.sampledTokens += tokens.length;
    if (split.thought || (this.isThinking && this.#thought)) this.thoughtTokens += tokens.length;
    else if (split.action) this.actionTokens += tokens.length;
    this.#checkBound();
    this.#checkOpening();
    return split;
  }

  /** Whether a new grammar could take over here: it would not know of a closer that is half written. */
  get canResume(): boolean {
    return !this.#splitter.isHolding;
  }

  /** Moves the bound, and returns the prelude for the rest of the thought. */
  resumeUnder(prelude: Prelude): Prelude {
    const spent = this.#splitter.units;
    this.prelude =
      prelude.variant === "bounded" ? { ...prelude, chars: Math.max(prelude.chars, spent + 1), spent } : prelude;
    return this.prelude;
  }

  /** Ends the thought with text that curb wrote. */
  closeThought(closing: Sampled): void {
    this.#thought += this.#splitter.closeThought();
    this.#append(closing);
    this.#closedByCurb = true;
  }

  /** The step as a transcript entry. A faulty action is left out: it would fill the context, or be imitated. */
  finish(fault: Fault | undefined): { entry: AssistantEntry; fault?: Fault } {
    const thought = { role: "assistant", prelude: this.prelude.variant, reasoning: this.reasoning } as const;
    const without = (why: Fault) => ({ entry: { ...thought, prose: "", calls: [] }, fault: why });
    if (fault) return without(fault);
    if (this.isThinking) throw new GrammarIgnoredError("the model stopped in the middle of its thought");
    if (this.#action.trim() === "") return without({ kind: "malformed", detail: "expected a call" });
    try {
      const parsed = this.#isVerbatim
        ? { prose: this.#action.trim(), calls: [] }
        : parseAction(this.#action, this.profile.calls, this.action.tools);
      if (parsed.calls.length === 0 && !this.action.prose) return without({ kind: "truncated" });
      const bare = this.takesBareCalls && parsed.calls.length === 0 && bareCall(parsed.prose, this.action.tools);
      // Not as it was sampled: a model that has a bare call in its history goes on writing them.
      if (bare) return { entry: { ...thought, prose: "", calls: [bare] } };
      return { entry: { ...thought, ...parsed, sampled: { text: this.#text, tokens: this.tokens } } };
    } catch (error) {
      if (error instanceof MalformedCall) return without({ kind: "malformed", detail: error.message });
      throw error;
    }
  }

  /** JSON or a form. By its start, since a string in it may spell the opening of a call. */
  get #isVerbatim(): boolean {
    return (
      (this.action.json ?? this.action.form) !== undefined &&
      !this.#action.trimStart().startsWith(this.profile.calls.open)
    );
  }

  #append({ text, tokens }: Sampled): void {
    this.#text += text;
    this.tokens.push(...tokens);
  }

  #checkBound(): void {
    if (this.prelude.variant !== "bounded") return;
    const { chars, handOff } = this.prelude;
    const grace = handOff === false ? 0 : SENTENCE_END_CHARS + handOff.length;
    if (this.#splitter.units > chars + grace + COUNTING_SLACK) {
      throw new GrammarIgnoredError(`the thought ran past its bound of ${chars} characters`);
    }
  }

  #checkOpening(): void {
    if (this.#callOpened) return;
    const { open } = this.profile.calls;
    const start = this.#action.trimStart();
    if (!this.action.prose && !open.startsWith(start.slice(0, open.length))) {
      throw new GrammarIgnoredError("the model wrote text where only a call is allowed");
    }
    this.#callOpened = start.includes(open);
  }
}
