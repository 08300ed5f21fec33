import { resolve } from "node:path";
import type { Hooks } from "../agent/hooks.js";
import { joinQueued } from "../agent/steering.js";
import type { Direction, SupervisedTurn, Supervisor } from "../agent/supervisor.js";
import { CurbError } from "../core/errors.js";
import type { CurbEvent } from "../core/events.js";
import { newCallId } from "../models/action-events.js";
import type { Approval } from "../tools/permissions.js";
import { displayPath } from "../workspace/files/paths.js";
import { isTestFile } from "../workspace/files/tested-code.js";
import { languageOf } from "../workspace/symbols/languages.js";
import { Attempts } from "./attempts/attempts.js";
import { Memo } from "./attempts/memo.js";
import { checkCandidates } from "./checks/candidates.js";
import { CHECK_TOOL, type Check } from "./checks/check.js";
import { likelyCode } from "./context/first-message.js";
import { Asides, type Surroundings } from "./guided/aside.js";
import { CodeWriter } from "./guided/code-writer.js";
import { runWrittenCommand } from "./guided/command-writer.js";
import { grounding } from "./guided/grounding.js";
import { chooseCheck, sortRequest } from "./guided/triage.js";
import type { CodingParts } from "./parts.js";
import { checkAbandoned, checkReport, stillFails, testsChanged } from "./wording.js";
import { WorkWatch } from "./work-watch.js";

const WRITER_PROMPT = "You are an expert programmer.";

/** Sees a turn's work through: no reply counts as success while its check fails, and a failed attempt is taken again. */
export class CodingTurn implements Supervisor {
  readonly hooks: Hooks = {
    beforeCall: (call) => this.#watch.beforeCall(call),
    afterCall: (call, result) => this.#watch.afterCall(call, result),
    beforeReply: () => this.#beforeReply(),
  };
  readonly #memo: Memo;
  readonly #watch: WorkWatch;
  readonly #attempts: Attempts;
  readonly #asides: Asides;
  readonly #around: Surroundings;
  readonly #writer: CodeWriter;
  #begun = false;
  /** Whether the attempt is still to be given to the code writer. */
  #fresh = false;
  #retryDue = false;
  #lastWord = false;
  #repairs = 0;
  #refusedAt: unknown;

  constructor(
    private readonly parts: CodingParts,
    private readonly turn: SupervisedTurn,
  ) {
    const { place, room, instructions } = parts;
    this.#memo = new Memo(turn.context.journal);
    this.#watch = new WorkWatch(parts, turn.context, this.#memo);
    this.#attempts = new Attempts(parts.attempts, turn, this.#memo, this.#watch.files, place.workspace);
    // The output of a command that the user ran may come before the first message.
    const hasHistory = this.#memo.state.earlierMessages > 0 || turn.context.journal.entries[0]?.role === "notice";
    this.#asides = new Asides(turn, hasHistory);
    const system = [WRITER_PROMPT, ...(hasHistory ? [] : instructions)].join("\n\n");
    this.#around = { turn, asides: this.#asides, place: { ...place, signal: turn.context.signal }, room, system };
    this.#writer = new CodeWriter(this.#around);
  }

  async *beforeStep(): AsyncGenerator<CurbEvent, Direction> {
    if (this.turn.context.isPlanning()) return {};
    const commandReport = this.#begun ? undefined : yield* this.#begin();
    const { check } = this.#watch;
    const { state } = this.#memo;
    if (check && state.attempt === 0 && check.passed === false)
      yield* this.#during(this.#attempts.begin(check.current?.output ?? ""));
    if (check && (this.#retryDue || (this.turn.forced === "loop_guard" && this.#mayRetry))) yield* this.#retry(check);
    const reply = this.#fresh ? yield* this.#writeCode() : commandReport;
    this.#lastWord = reply !== undefined || this.turn.forced !== undefined;
    const mustAct = this.#asksForChange && !state.triedChange;
    if (reply !== undefined && !this.turn.context.output) return { reply };
    return { mustAct, attempt: this.#attempts.number, narrowed: await this.#grounding() };
  }

  remarks(): string[] {
    const { check } = this.#watch;
    const { abandonedCheck } = this.#memo.state;
    const { changedByCommands, place } = this.parts;
    // Only source, since a test run leaves caches and reports among the tests.
    const sources = [...changedByCommands].filter(languageOf).map((path) => displayPath(place.workspace, path));
    const tests = [...new Set([...this.#changedFiles, ...sources])].filter(isTestFile);
    return [
      ...(check?.passed === false ? [stillFails(check.command)] : []),
      ...(abandonedCheck === undefined ? [] : [checkAbandoned(abandonedCheck)]),
      ...(tests.length > 0 ? [testsChanged(tests)] : []),
    ];
  }

  outcome(): ReturnType<Supervisor["outcome"]> {
    const passed = this.#watch.check?.passed;
    return {
      ...(passed !== undefined && { checkPassed: passed }),
      changedFiles: this.#changedFiles,
      ranCommands: this.#memo.state.ranCommands,
    };
  }

  get #changedFiles(): string[] {
    return this.#watch.files.changed.map((path) => displayPath(this.parts.place.workspace, path));
  }

  get #asksForChange(): boolean {
    const { request } = this.#memo.state;
    return request === "edit" || request === "command";
  }

  get #mayRetry(): boolean {
    const { request, triedChange } = this.#memo.state;
    // A rollback would forget a refusal, and ask for the same again.
    return this.#attempts.hasMore && !this.#watch.wasRefused && (request !== "answer" || triedChange);
  }

  /** Returns the reply, where a command has done the work. */
  async *#begin(): AsyncGenerator<CurbEvent, string | undefined> {
    const { scaffold, builtins, place } = this.parts;
    const { state, resumed, task } = this.#memo;
    this.#begun = true;
    if (!resumed) await this.#watch.files.clear();
    const command = this.parts.check ?? state.check;
    const isNew = command !== state.check;
    const check = command === undefined ? undefined : this.#watch.adopt(command);
    if (check && resumed) yield* this.#during(this.#attempts.resume(check));
    if (check && this.parts.check === undefined) await this.#requireAllowed(check);
    const run = check && (yield* this.#during(check.result()));
    const wasClosing = this.turn.context.journal.entries.at(-1)?.role === "assistant";
    if (check && run && (isNew || wasClosing)) this.#tell(checkReport(check.command, run));

    const canWrite = builtins.has("edit") && builtins.has("write");
    if (scaffold.guides && canWrite && state.request === undefined) {
      const request = yield* sortRequest(task, this.#asides);
      this.#asides.hasHistory ||= await this.#hasUnshownAttachments();
      const candidates =
        check || request === "answer" || !builtins.has("shell") ? [] : await checkCandidates(task, place);
      const chosen = yield* chooseCheck(task, request, candidates, this.#asides);
      if (chosen !== undefined && !this.turn.forced) {
        this.#watch.proposed = chosen;
        yield* this.turn.perform({ id: newCallId(), name: "shell", args: { command: chosen } });
      }
      state.request = request;
    }
    const first = this.#watch.check?.current;
    if (first && state.attempt === 0) yield* this.#during(this.#attempts.mark(first.ok ? undefined : first.output));
    else if (state.request) await this.#memo.save();
    this.#fresh = state.request === "edit" && !state.triedChange;
    const needsCommand = state.request === "command" && !state.triedChange && builtins.has("shell");
    return needsCommand && !this.turn.forced ? yield* this.#runCommand() : undefined;
  }

  async *#runCommand(): AsyncGenerator<CurbEvent, string | undefined> {
    const { changedByCommands } = this.parts;
    const changedBefore = changedByCommands.size;
    const report = yield* runWrittenCommand(this.#memo.task, this.#around);
    const changedFiles = changedByCommands.size > changedBefore;
    const { check, wasRefused } = this.#watch;
    const run = check && !wasRefused ? yield* this.#during(check.result()) : undefined;
    // Left to its tools, a small model runs the same command again.
    if (run?.ok !== false) return report && changedFiles ? yield* this.#asides.ask("reply", report) : undefined;
    // "Fix it, then run the test" is often taken for a command.
    this.#memo.state.request = "edit";
    this.#fresh = true;
    yield* this.#during(this.#attempts.mark(run.output));
    return undefined;
  }

  /** What the writers would not be shown is only in the conversation. */
  async #hasUnshownAttachments(): Promise<boolean> {
    const { room, place } = this.parts;
    const attached = this.turn.context.journal.entries.flatMap(
      (entry) => (entry.role === "user" && entry.attached) || [],
    );
    if (attached.length === 0) return false;
    const shown = await likelyCode(this.#memo.task, { ...room, searched: 0 }, place);
    const whole = shown.filter(({ definition }) => !definition).map(({ file }) => file.target);
    return attached.some((path) => !whole.includes(resolve(place.workspace, path)));
  }

  /** What was granted before a restart, a sandbox too, is gone. */
  async #requireAllowed({ command }: Check): Promise<void> {
    const { toolbox, signal } = this.turn.context;
    const name = this.parts.builtins.has("shell") ? "shell" : CHECK_TOOL;
    if (await toolbox.allows({ name, args: { command } }, signal)) return;
    signal.throwIfAborted();
    throw new CurbError(`This turn's check, \`${command}\`, was not allowed to run: resume with it as --check.`);
  }

  /** Returns the reply, where the turn ends here. */
  async *#writeCode(): AsyncGenerator<CurbEvent, string | undefined> {
    const { check } = this.#watch;
    while (this.#fresh && !this.turn.forced) {
      this.#fresh = false;
      yield* joinQueued(this.turn.context.journal);
      const { task } = this.#memo;
      const before = check && (yield* this.#during(check.result()));
      if (!check || before?.ok !== false) return void (yield* this.#writer.change(task));

      if ((yield* this.#writer.fix(task, check.command, before.output)) === "unable") return undefined;
      const run = yield* this.#during(check.result());
      if (run.ok) return (yield* this.#writer.explain()) ?? `The check \`${check.command}\` passes now.`;
      if (!this.#attempts.hasMore && !this.#attempts.madeProgress(run.output))
        return "I could not find a change that works.";
      yield* this.#retry(check);
    }
    return undefined;
  }

  async *#retry(check: Check): AsyncGenerator<CurbEvent> {
    const told = this.#retryDue;
    this.#retryDue = false;
    const run = yield* this.#during(check.result());
    if (run.ok) return;
    this.#repairs = 0;
    if (this.#attempts.madeProgress(run.output)) {
      this.#writer.forgetSamples();
      this.turn.startAfresh();
      if (!told) this.#tell(checkReport(check.command, run));
      yield* this.#during(this.#attempts.mark(run.output));
    } else {
      const rolledBack = yield* this.#during(this.#attempts.next(check, run.output));
      if (!rolledBack && !told) this.#tell(checkReport(check.command, run));
    }
    this.#fresh = this.#memo.state.request === "edit";
  }

  async #beforeReply(): Promise<Approval | undefined> {
    const { check } = this.#watch;
    if (!check || this.turn.context.isPlanning()) return undefined;
    const run = await check.result();
    // A queued message may carry the turn on, and what it breaks must not take this work back.
    if (run.ok) return void (await this.#attempts.mark(undefined));
    // A model that answers again with nothing changed has given up.
    const mayRepair = this.#repairs < this.parts.scaffold.repairsInPlace && this.#refusedAt !== run;
    this.#refusedAt = run;
    if (this.#lastWord || !(mayRepair || this.#mayRetry)) {
      await this.#attempts.settle(check, run.output);
      return undefined;
    }
    if (mayRepair) this.#repairs++;
    else this.#retryDue = true;
    return { allow: false, reason: checkReport(check.command, run) };
  }

  async #grounding(): Promise<Direction["narrowed"]> {
    const { scaffold, place, builtins } = this.parts;
    if (!scaffold.guides) return undefined;
    const { entries } = this.turn.context.journal;
    const sinceMessage = entries.slice(entries.findLastIndex(({ role }) => role === "user"));
    const byTool = await grounding(place, this.#memo.task, sinceMessage);
    return new Map([...byTool].filter(([tool]) => builtins.has(tool)));
  }

  #during<Value>(work: Promise<Value>): AsyncGenerator<CurbEvent, Value> {
    return this.turn.context.sideEvents.during(work);
  }

  #tell(text: string): void {
    this.turn.context.journal.append({ type: "entry", entry: { role: "notice", text } });
  }
}
