import { Turn } from "../agent/turn.js";
import type { TurnContext } from "../agent/turn-context.js";
import type { CurbEvent, TurnFinishedEvent, TurnVerdict } from "../core/events.js";
import type { Intent } from "../sessions/progress.js";
import { displayPath } from "../workspace/files/paths.js";
import type { Place } from "../workspace/place.js";
import { isAboutFiles } from "../workspace/snapshots/version.js";
import type { Workspace } from "../workspace/workspace.js";
import { adaptFileTool } from "./file-tools.js";
import { locateFromFailure } from "./locate/from-failure.js";
import type { Location } from "./locate/location.js";
import { rerunFor } from "./locate/rerun.js";
import type { CodingParts } from "./parts.js";
import { Tried } from "./propose/tried.js";
import { SideRequests } from "./requests.js";
import { CallTally } from "./tally.js";
import { TaskLog } from "./task-log.js";
import type { ChangeKind } from "./triage.js";
import { Check } from "./verify/check.js";
import type { CheckRun } from "./verify/check-run.js";
import { checkReport } from "./wording.js";

const WRITER_PROMPT = "You are an expert programmer.";

/** The files that a try starts from, and what the check says of them. */
export interface Parent {
  readonly mark: number;
  readonly run?: CheckRun;
}

/** One turn on code: what was asked, and all that the solver works with. */
export class Task {
  readonly turn: Turn;
  readonly workspace: Workspace;
  readonly place: Place;
  readonly check: Check;
  readonly calls: CallTally;
  readonly requests: SideRequests;
  /** The system prompt of a request for code. */
  readonly writerPrompt: string;
  readonly #tried = new Map<number, Tried>();
  readonly #suspects = new WeakMap<CheckRun, Promise<Location[]>>();
  /** Whether the user has allowed the edits of a search over candidates. */
  searchAllowed = false;
  /** What the model says that a short task does to the code. */
  kind: ChangeKind | undefined;
  toldSuspectsOf: CheckRun | undefined;
  verdict: TurnVerdict | undefined;

  private constructor(
    readonly parts: CodingParts,
    context: TurnContext,
    readonly log: TaskLog,
  ) {
    this.workspace = parts.workspace;
    this.place = { ...parts.place, signal: context.signal };
    this.check = new Check(parts, context, log);
    this.calls = new CallTally(context, parts.builtins, log.isResumed ? log.entries : []);
    this.turn = new Turn({
      ...context,
      adapt: (tool, call) =>
        parts.builtins.has(call.name)
          ? (this.check.adapt(tool, call) ?? adaptFileTool(tool, parts, log, this.check))
          : tool,
    });
    // The output of a command that the user ran may come before the first message.
    const hasHistory = log.earlierMessages > 0 || context.journal.entries[0]?.role === "notice";
    this.requests = new SideRequests(this.turn, hasHistory || !parts.scaffold.plainRequests);
    this.writerPrompt = [WRITER_PROMPT, ...(this.requests.hasHistory ? [] : parts.instructions)].join("\n\n");
  }

  static async open(parts: CodingParts, context: TurnContext): Promise<Task> {
    return new Task(parts, context, await TaskLog.open(context.journal, parts.workspace));
  }

  /** All that the user has asked in this turn. */
  get text(): string {
    return this.log.text;
  }

  /** Undefined where the model was not asked. */
  get intent(): Intent | undefined {
    return this.log.latest("intent")?.intent;
  }

  get asksForChange(): boolean {
    return this.intent !== undefined && this.intent !== "answer";
  }

  get asksForEdit(): boolean {
    return this.intent === "edit" || this.intent === "fix";
  }

  /** A project's tests may fail for reasons that have nothing to do with the task. */
  get isAboutCheck(): boolean {
    const { isUsers, command } = this.check;
    return isUsers || this.intent === "fix" || (command !== undefined && this.text.includes(`\`${command}\``));
  }

  /** Whether the check failed before a change that is not meant to mend it. */
  get hasOldFailure(): boolean {
    return this.asksForChange && !this.isAboutCheck && this.check.start?.run.ok === false;
  }

  /** A rollback would forget a refusal, and ask for the same again. */
  get mayRetry(): boolean {
    const { turn, calls, log } = this;
    const canGoOn = !turn.isOver && turn.forced !== "max_steps" && !turn.context.isPlanning();
    return canGoOn && log.attempt < this.parts.attempts && !calls.wasRefused;
  }

  get maySample(): boolean {
    return this.asksForChange && !this.turn.forced && !this.calls.wasRefused && !this.turn.context.isPlanning();
  }

  triedFrom({ mark }: Parent): Tried {
    const tried = this.#tried.get(mark) ?? new Tried();
    this.#tried.set(mark, tried);
    return tried;
  }

  /** A request with no tools in it would hide the user's own, and can't go on with work that tools have begun. */
  startsWithTools({ mark }: Parent): boolean {
    return this.calls.hasOwnTools || this.verdict !== undefined || this.workspace.changesSince(mark).length > 0;
  }

  /** From the workspace. */
  get changedFiles(): string[] {
    const changes = this.workspace.changesSince(0).filter(({ before, after }) => isAboutFiles(before, after));
    return changes.map(({ path }) => displayPath(this.workspace.root, path));
  }

  get outcome(): Pick<TurnFinishedEvent, "checkPassed" | "verdict" | "changedFiles" | "ranCommands"> {
    const { verdict, changedFiles } = this;
    const run = this.check.latest;
    return {
      ...(run && { checkPassed: run.ok }),
      ...(verdict && { verdict }),
      changedFiles,
      ranCommands: this.workspace.ranCommands,
    };
  }

  /** Where the cause of a failure may lie, best first. The files are those that the check ran on. */
  locate(run: CheckRun): Promise<Location[]> {
    const { toolbox, signal } = this.turn.context;
    const { command = "" } = this.check;
    const rerun = rerunFor(command, this.parts.runner.shell, toolbox, signal);
    const find = (): Promise<Location[]> => locateFromFailure({ ...run, command, task: this.text }, rerun, this.place);
    const found = this.#suspects.get(run) ?? this.workspace.watch("unknown", find).then(({ result }) => result);
    this.#suspects.set(run, found);
    return found;
  }

  /** Tells the model what the check says. A reply that is waiting is sent back with that. */
  *tellFailure(run: CheckRun | undefined): Generator<CurbEvent> {
    const { command, isUsers } = this.check;
    if (run && command !== undefined) yield* this.turn.sendBack(checkReport(command, run, isUsers));
  }
}
