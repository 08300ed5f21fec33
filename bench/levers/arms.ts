/** A change to one place of the built code, so that the product needs no switch for it. */
export type Patch = readonly [file: string, old: string, replacement: string];

export interface Arm {
  readonly name: string;
  /** The arm that this one is compared with. */
  readonly against?: string;
  /** `off` unless given. */
  readonly thinking?: string;
  readonly flags?: readonly string[];
  readonly patches?: readonly Patch[];
}

/** Time is not compared, so no cell is warmed up or waits for what another has left cached. */
export const UNTIMED: readonly Patch[] = [
  ["matrix/worker/fair-cache.js", "const transcript = {", "return; const transcript = {"],
  ["matrix/worker/fair-cache.js", "owedMs > 0", "false"],
];

const TURN = "coding/coding-turn.js";
const WRITER = "coding/guided/code-writer.js";
const NO_WRITER: Patch = [TURN, "this.#fresh ? yield* this.#writeCode() : commandReport", "commandReport"];
const NO_GROUNDING: Patch = [TURN, "narrowed: await this.#grounding()", "narrowed: undefined"];
const LISTING_ALONE: Patch = ["coding/context/first-message.js", ", ...shown]", "]"];

const ONE_ATTEMPT = ["--attempts", "1"];

export const ARMS: readonly Arm[] = [
  { name: "curb" },
  { name: "one-sample", against: "curb", patches: [[WRITER, "MAX_SAMPLES = 3", "MAX_SAMPLES = 1"]] },
  { name: "bug-shown", against: "curb", patches: [[WRITER, "sample % 2 === 0", "false"]] },
  { name: "one-attempt", against: "curb", flags: ONE_ATTEMPT },
  {
    name: "tools-in-prompt",
    against: "one-attempt",
    flags: ONE_ATTEMPT,
    patches: [[TURN, "state.request = request;", "state.request = request; this.#asides.hasHistory = true;"]],
  },
  { name: "no-writer", against: "one-attempt", flags: ONE_ATTEMPT, patches: [NO_WRITER] },
  { name: "no-writer-no-grounding", against: "no-writer", flags: ONE_ATTEMPT, patches: [NO_WRITER, NO_GROUNDING] },
  { name: "no-grounding", against: "curb", patches: [NO_GROUNDING] },
  { name: "no-search", against: "curb", patches: [["coding/scaffold.js", "searched: 1000", "searched: 0"]] },
  { name: "listing-alone", against: "curb", patches: [LISTING_ALONE] },
  { name: "tools-alone", against: "curb", patches: [NO_WRITER, LISTING_ALONE] },
  { name: "tools-alone-no-grounding", against: "tools-alone", patches: [NO_WRITER, LISTING_ALONE, NO_GROUNDING] },
  { name: "always-free", against: "curb", flags: ["--action-rule", "always-free"] },
  { name: "calls-only", against: "curb", flags: ["--action-rule", "calls-only"] },
  { name: "128", against: "curb", thinking: "128" },
  { name: "128-bare-cut", against: "128", thinking: "128", flags: ["--hand-off", "false"] },
  { name: "adaptive", against: "128", thinking: "adaptive" },
];
