import type { TurnContext } from "../../agent/turn-context.js";
import type { ToolCall } from "../../core/calls.js";
import { ToolError } from "../../core/errors.js";
import type { AttemptStartedEvent, CurbEvent } from "../../core/events.js";
import { describeFailure } from "../../tools/failure.js";
import type { Tool, ToolContext } from "../../tools/tool.js";
import { unlessMemoryFills } from "../../workspace/process/memory-guard.js";
import { changesBetween, type Snapshot } from "../../workspace/snapshots/tree.js";
import { isNewCache } from "../../workspace/snapshots/version.js";
import { languageOf } from "../../workspace/symbols/languages.js";
import type { CodingParts } from "../parts.js";
import type { TaskLog } from "../task-log.js";
import { checkStays, MEMORY_FILLED } from "../wording.js";
import { type CheckRun, failedTests, fromLog, toLog } from "./check-run.js";
import { CHECK_TOOL } from "./check-tool.js";
import { sitesIn } from "./sites.js";

/** What a run stays true for: these files, with nothing done by curb since. */
interface Moment {
  readonly mark: number;
  readonly commandCount: number;
  readonly snapshot: Snapshot | undefined;
  /** Source files changed while it ran, so it may have judged other code than is there now. */
  readonly isShaky: boolean;
}

interface RunOptions {
  /** For a sampled change: the run of its parent. */
  readonly before?: CheckRun;
  readonly only?: readonly string[];
  /** In seconds. The check's own limit holds too. */
  readonly timeout?: number;
  readonly isQuiet?: boolean;
}

/** How many of the failing tests must show a tried change to be of use, before the whole check runs. */
const PROBED_TESTS = 8;
/** A tried change may take this many times as long as its parent, before it counts as one that never ends. */
const PROBE_SLACK = 3;
const MIN_PROBE_SECONDS = 5;

/** A turn's check, a command whose exit 0 means done: which it is, and what it has said. */
export class Check {
  /** Undefined until the user or the model names one. */
  command: string | undefined;
  /** The check's first run, and the mark of the files that it ran on. */
  start: { readonly mark: number; readonly run: CheckRun } | undefined;
  latest: CheckRun | undefined;
  #moment: Moment | undefined;
  #announced = 0;

  constructor(
    private readonly parts: CodingParts,
    private readonly context: TurnContext,
    private readonly log: TaskLog,
  ) {
    const [named, start] = [log.latest("check")?.command, log.latest("start")];
    this.command = parts.check ?? named;
    this.start = start && named === this.command ? { mark: start.mark, run: fromLog(start.run) } : undefined;
  }

  /** The user's runs unasked, and the work goes on until it passes. */
  get isUsers(): boolean {
    return this.parts.check !== undefined;
  }

  attemptStarted(): AttemptStartedEvent {
    this.#announced = this.log.attempt;
    return { type: "attempt_started", attempt: this.#announced };
  }

  /**
   * What the check says of the files as they are. It runs only if something has changed. With `failing`, the tests that
   * failed there run first where the runner allows it, and the rest only if one of them passes.
   */
  async *current(failing?: CheckRun): AsyncGenerator<CurbEvent, CheckRun | undefined> {
    const { command } = this;
    if (command === undefined || this.context.isPlanning()) return undefined;
    if (await this.#isFresh()) return this.latest;
    const { sideEvents } = this.context;
    yield { type: "check_started", command };
    let run = yield* sideEvents.during(this.#runFailingFirst(command, { before: failing }));
    if (run.ok && this.#moment?.isShaky) run = yield* sideEvents.during(this.#runUnasked(command, { before: failing }));
    // A check that rewrites source each time would never come to rest.
    this.#moment &&= run.narrowed ? undefined : { ...this.#moment, isShaky: false };
    yield* sideEvents.during(this.#take(command, run));
    return run;
  }

  /** What the check says of a small change that is only being tried. It has little time, and nobody is told of it. */
  async probe(before: CheckRun): Promise<CheckRun> {
    const timeout = Math.ceil(Math.max(MIN_PROBE_SECONDS, PROBE_SLACK * (before.seconds ?? Infinity)));
    const run = await this.#runFailingFirst(this.command ?? "", { before, timeout, isQuiet: true }, PROBED_TESTS);
    this.#moment = undefined;
    return run;
  }

  /** A run that judges other files than the turn's, and so leaves no trace. */
  async *runAside(command: string): AsyncGenerator<CurbEvent, CheckRun> {
    yield { type: "check_started", command, originalTests: true };
    const run = yield* this.context.sideEvents.during(this.#runUnasked(command));
    this.#moment = undefined;
    yield { type: "check_finished", command, originalTests: true, ok: run.ok, output: run.output };
    return run;
  }

  /** For a call of the model's that runs the check or names one, the tool that takes it so. */
  adapt(tool: Tool, { name, args }: ToolCall): Tool | undefined {
    if (this.context.isPlanning() || !(name === CHECK_TOOL || (name === "shell" && !args.background))) return undefined;
    if (args.command === this.command || (name === CHECK_TOOL && this.#mayBeNamed)) return this.asCheck(tool);
    return name === CHECK_TOOL && this.command !== undefined ? withRemark(tool, checkStays(this.command)) : undefined;
  }

  /** The same tool, whose command becomes the check. */
  asCheck(tool: Tool): Tool {
    const run: Tool["run"] = async (args, context) => {
      const command = String(args.command);
      const result = await this.#execute(tool, args, context, command === this.command ? this.latest : undefined);
      const old = this.command !== command && this.latest?.ok === false && result.ok ? this.latest : undefined;
      // A failure that points into the workspace is no typing mistake, so a command that passes can't take its place.
      const stays = old && (old.report?.counts.failed || sitesIn(old, this.parts.place.workspace).length > 0);
      if (stays || context.signal.aborted) this.#moment = undefined;
      else await this.#take(command, result, old && this.command);
      if (!result.ok) throw new ToolError(result.output);
      return stays ? `${result.output}\n${checkStays(this.command as string)}` : result.output;
    };
    return { ...tool, recordsChanges: true, run };
  }

  /** Until its first change the model may name another check, as after a typing mistake. The user's always stays. */
  get #mayBeNamed(): boolean {
    const { workspace } = this.parts;
    const isUntouched = this.log.attempt === 1 && workspace.changesSince(this.start?.mark ?? 0).length === 0;
    return !this.isUsers && (this.command === undefined || isUntouched);
  }

  async #take(command: string, run: CheckRun, abandoned?: string): Promise<void> {
    const { sideEvents } = this.context;
    if (command !== this.command || !this.start) {
      this.command = command;
      this.start = { mark: this.parts.workspace.mark, run };
      await this.log.add(
        { kind: "check", command, abandoned },
        { kind: "start", mark: this.start.mark, run: toLog(run) },
      );
    }
    this.latest = run;
    sideEvents.push({ type: "check_finished", command, ok: run.ok, output: run.output });
    if (!run.ok && this.#announced === 0) sideEvents.push(this.attemptStarted());
  }

  async #runFailingFirst(command: string, options: RunOptions, most: number = Infinity): Promise<CheckRun> {
    const before = options.before?.report;
    const failed = before && before.counts.passed > 0 && before.loadFailures.length === 0 ? failedTests(before) : [];
    const only = failed.filter((_, index) => index % Math.max(1, Math.ceil(failed.length / most)) === 0);
    const run = await this.#runUnasked(command, { ...options, only });
    const passed = only.some((id) => run.report?.tests.get(id) === "passed");
    return run.narrowed && (run.ok || passed) ? this.#runUnasked(command, options) : run;
  }

  async #runUnasked(
    command: string,
    { before, only, timeout = Infinity, isQuiet }: RunOptions = {},
  ): Promise<CheckRun> {
    const { toolbox, signal, sideEvents } = this.context;
    const { shell, timeoutSeconds } = this.parts.runner;
    let run: CheckRun | undefined;
    const tool: Tool = {
      ...shell,
      run: async (args, context) => {
        const execute = (signal: AbortSignal): Promise<CheckRun> =>
          this.#execute(shell, args, { ...context, signal }, before ?? this.start?.run, only);
        run = await (before ? unlessMemoryFills(execute, context.signal) : execute(context.signal));
        run ??= { ok: false, output: MEMORY_FILLED };
        return run.output;
      },
    };
    const onOutput = isQuiet ? undefined : (text: string): void => sideEvents.push({ type: "check_output", text });
    const args = { command, timeout: Math.min(timeout, timeoutSeconds) };
    const { output } = await toolbox.runUnasked(tool, args, signal, onOutput);
    signal.throwIfAborted();
    return { ok: false, ...run, output };
  }

  /**
   * The user may save a file while a check runs, so what changes meanwhile is not taken for curb's own. Another command
   * in the place of a failing check, such as `jest -u`, may be the model's way to mend it, and counts as its work.
   */
  async #execute(
    tool: Tool,
    args: ToolCall["args"],
    context: ToolContext,
    before: CheckRun | undefined,
    only: readonly string[] = [],
  ): Promise<CheckRun> {
    const { workspace } = this.parts;
    const { mark } = workspace;
    let found: Pick<CheckRun, "report" | "narrowed"> = {};
    const check: ToolContext["check"] = {
      only: only.length > 0 ? only : undefined,
      before: before?.report,
      onReport: (report, { narrowed }) => {
        found = { report, narrowed };
      },
    };
    const started = performance.now();
    const isOther = this.latest?.ok === false && args.command !== this.command;
    const { result } = await workspace.watch(isOther ? "command" : "unknown", async () => {
      try {
        return { ok: true, output: await tool.run(args, { ...context, check }) };
      } catch (error) {
        return { ok: false, output: describeFailure(error) };
      }
    });
    const seconds = (performance.now() - started) / 1000;
    const isShaky = workspace.changesSince(mark, true).some(({ path, before }) => before !== null && languageOf(path));
    const snapshot = await workspace.snapshot();
    this.#moment = { mark: workspace.mark, commandCount: workspace.commandCount, snapshot, isShaky };
    return { ...found, seconds, ok: result.ok, output: context.secrets.mask(result.output) };
  }

  async #isFresh(): Promise<boolean> {
    const { workspace } = this.parts;
    const moment = this.#moment;
    if (!moment || (moment.isShaky && this.latest?.ok)) return false;
    const snapshot = await workspace.snapshot();
    if (workspace.commandCount !== moment.commandCount || workspace.changesSince(moment.mark).length > 0) return false;
    if (!snapshot || !moment.snapshot) return false;
    return changesBetween(moment.snapshot, snapshot, workspace.root).every(isNewCache);
  }
}

function withRemark(tool: Tool, remark: string): Tool {
  return {
    ...tool,
    async run(args, context) {
      try {
        return `${await tool.run(args, context)}\n${remark}`;
      } catch (error) {
        throw error instanceof ToolError ? new ToolError(`${error.message}\n${remark}`) : error;
      }
    },
  };
}
