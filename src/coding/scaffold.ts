import type { ActionRule } from "../agent/action-rule.js";
import type { Thinking } from "../thinking/setting.js";
import type { CodeBudget } from "./context/first-message.js";

export const SCAFFOLD_CHOICES = ["auto", "light", "guided"] as const;
export type ScaffoldChoice = (typeof SCAFFOLD_CHOICES)[number];

export type ProposerName = "command" | "rename" | "removal" | "doubts" | "definition" | "change";

/** Every choice that depends on how capable the model is. */
export interface Scaffold {
  readonly name: Exclude<ScaffoldChoice, "auto">;
  readonly systemPrompt: string;
  readonly actionRule: ActionRule;
  /** The budget where the user gave none. Without one, it is the model's default. */
  readonly thinking?: Thinking;
  /** The fewest words and arguments in the tools' descriptions, and hints in their results. */
  readonly terseTools: boolean;
  readonly takesBareCalls: boolean;
  /** Whether curb asks what the message wants and which command checks it. Otherwise the model has a `check` tool. */
  readonly asksFirst: boolean;
  /** The ways to get a patch that come before an ordinary turn, in the order in which they are tried. */
  readonly proposers: readonly ProposerName[];
  /** Whether a first turn's requests for code have a prompt of their own, with no tools in it. */
  readonly plainRequests: boolean;
  /** How often the model is asked for one piece of code, where it writes a copy or something broken. */
  readonly samples: number;
  /** Whether every other request for a documented function leaves out its code, which the model tends to copy. */
  readonly hidesBug: boolean;
  /** Whether the lines of a rewrite are also tried apart, and those that the check doesn't need are left as they were. */
  readonly splitsPatches: boolean;
  /** Whether the grammar admits only the paths and lines that exist. */
  readonly groundsCalls: boolean;
  /** Whether a change that breaks a file or drops definitions is an error, and not only remarked on. */
  readonly refusesDamage: boolean;
  /** Whether what the model did with its tools stays although it mended nothing. */
  readonly keepsFailedWork: boolean;
  /** Whether a model that works with its tools is told where a failure's cause may lie. */
  readonly tellsSuspects: boolean;
  readonly codeInFirstMessage: boolean;
  /** Characters of code in the first message and in a request, where the context has room for them. */
  readonly room: CodeBudget;
  /** How often an attempt is sent its failing check before the next one starts. */
  readonly repairsInPlace: number;
  readonly attempts: number;
  /** The steps of a turn, unless the user sets them. Loops are the loop guard's to stop. */
  readonly maxSteps: number;
  /** Whether the first message gives the date, the system, the workspace's path and the state of git. */
  readonly tellsEnvironment: boolean;
}

const GUIDED_BELOW_PARAMETERS = 7e9;

const GUIDED: Scaffold = {
  name: "guided",
  systemPrompt: `You are a coding agent. Paths are relative to the current directory.
Do the task yourself by calling tools. Be brief: do not explain, just make the next call.
Never guess what a file holds: if its text is not shown, read it.
To change a file, use edit. To run, move or delete files, use shell.
If a test fails, fix the code, not the test.
When the task is done, answer in one sentence, unless more was asked for.`,
  actionRule: "by-state",
  thinking: "adaptive",
  terseTools: true,
  takesBareCalls: true,
  asksFirst: true,
  proposers: ["command", "rename", "removal", "doubts", "definition", "change"],
  plainRequests: true,
  samples: 3,
  hidesBug: true,
  splitsPatches: true,
  groundsCalls: true,
  refusesDamage: true,
  keepsFailedWork: false,
  tellsSuspects: true,
  codeInFirstMessage: true,
  room: { named: 4000, searched: 1000 },
  repairsInPlace: 0,
  attempts: 4,
  maxSteps: 50,
  tellsEnvironment: false,
};

/** For a capable model, and for any under a system prompt of the user's own. */
export const UNGUIDED = {
  asksFirst: false,
  proposers: [],
  plainRequests: false,
  samples: 1,
  hidesBug: false,
  splitsPatches: false,
  groundsCalls: false,
  refusesDamage: false,
  keepsFailedWork: true,
} as const satisfies Partial<Scaffold>;

const LIGHT: Scaffold = {
  name: "light",
  systemPrompt: `You are a coding agent, working in the user's project. Paths are relative to its root, where each command starts.
Find and read the code that matters before you change it, and follow the project's conventions. Make calls that don't depend on each other in one step.
Change what the task needs and no more. When a test fails, fix its cause; change a test only if the test is wrong, and say so.
After a change, run the tests or the program. Never claim what you have not seen.
Text with no call ends your turn and is your answer: make it as long as it needs to be, and say what is left undone. If the request is unclear, ask.`,
  actionRule: "always-free",
  terseTools: false,
  takesBareCalls: false,
  ...UNGUIDED,
  tellsSuspects: true,
  codeInFirstMessage: true,
  room: { named: 1500, searched: 0 },
  repairsInPlace: 3,
  attempts: 1,
  maxSteps: 1000,
  tellsEnvironment: true,
};

/** A model of unknown size is taken to be capable. */
export function chooseScaffold(choice: ScaffoldChoice = "auto", parameters: number = Infinity): Scaffold {
  return choice === "guided" || (choice === "auto" && parameters < GUIDED_BELOW_PARAMETERS) ? GUIDED : LIGHT;
}

export function describeScaffold(choice: ScaffoldChoice = "auto", parameters?: number): string {
  const size =
    parameters === undefined ? "unknown size" : `${Number((parameters / 1e9).toPrecision(2))} billion parameters`;
  return `${chooseScaffold(choice, parameters).name}, ${choice === "auto" ? `for a model of ${size}` : "as set"}`;
}
