import type { LeverName } from "../../src/coding/levers.js";

export interface Arm {
  readonly name: string;
  /** The arm that this one is compared with. */
  readonly against?: string;
  /** `off` unless given. */
  readonly thinking?: string;
  readonly flags?: readonly string[];
  readonly without?: readonly LeverName[];
}

const ONE_ATTEMPT = ["--attempts", "1"];
const NO_WRITER: readonly LeverName[] = ["doubts", "definition", "change"];

export const ARMS: readonly Arm[] = [
  { name: "curb" },
  { name: "no-doubts", against: "curb", without: ["doubts"] },
  { name: "no-splitting", against: "curb", without: ["splitting"] },
  { name: "no-rename", against: "curb", without: ["rename"] },
  { name: "one-sample", against: "curb", without: ["resampling"] },
  { name: "bug-shown", against: "curb", without: ["hidden-bug"] },
  { name: "one-attempt", against: "curb", flags: ONE_ATTEMPT },
  { name: "tools-in-prompt", against: "one-attempt", flags: ONE_ATTEMPT, without: ["plain-requests"] },
  { name: "no-writer", against: "one-attempt", flags: ONE_ATTEMPT, without: NO_WRITER },
  { name: "no-writer-no-grounding", against: "no-writer", flags: ONE_ATTEMPT, without: [...NO_WRITER, "grounding"] },
  { name: "no-grounding", against: "curb", without: ["grounding"] },
  { name: "no-search", against: "curb", without: ["search"] },
  { name: "listing-alone", against: "curb", without: ["first-code"] },
  { name: "tools-alone", against: "curb", without: [...NO_WRITER, "first-code"] },
  { name: "tools-alone-no-grounding", against: "tools-alone", without: [...NO_WRITER, "first-code", "grounding"] },
  { name: "always-free", against: "curb", flags: ["--action-rule", "always-free"] },
  { name: "calls-only", against: "curb", flags: ["--action-rule", "calls-only"] },
  { name: "128", against: "curb", thinking: "128" },
  { name: "128-bare-cut", against: "128", thinking: "128", flags: ["--hand-off", "false"] },
  { name: "adaptive", against: "128", thinking: "adaptive" },
];
