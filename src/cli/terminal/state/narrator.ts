import type { ToolResult } from "../../../core/calls.js";
import type { CurbEvent, ToolResultEvent } from "../../../core/events.js";
import { counted } from "../../../core/text.js";
import { ENDINGS } from "../../output/progress-view.js";
import { printableLine } from "../../output/terminal-text.js";
import { describeWork } from "../../output/work-text.js";
import type { Previews } from "../../previews.js";
import { callRow, resultBlock } from "../text/calls.js";
import { diffBlock } from "../text/diffs.js";
import { noteBlock, replyBlock, thoughtBlock, userBlock } from "../text/messages.js";
import { type Block, dim, indented, joined, type Row } from "../text/rows.js";
import { Activity, extendTail } from "./activity.js";
import type { Screen } from "./screen.js";

interface Subagent {
  readonly label: string;
  readonly narrator: Narrator;
  readonly trace: Row[];
}

interface Running {
  readonly row: Row;
  /** The end of what it has printed. */
  output: string;
}

/** These runs are no calls, and so have no id of their own. */
const [CHECK, OWN_COMMAND] = ["check", "own command"];
const WARNING_LINES = 8;
/** The user ran it to read it. */
const OWN_COMMAND_LINES = 40;

/** Turns one agent's events into finished blocks, and keeps what is still going on for the live area. */
export class Narrator {
  readonly activity = new Activity();
  readonly subagents = new Map<string, Subagent>();
  /** Started and not finished, by id. */
  readonly running = new Map<string, Running>();
  /** The command of the latest check, whoever named it. */
  latestCheck?: string;
  /** Where a call is the check, the verdict waits for that call's result. */
  #verdict?: string;

  constructor(
    private readonly screen: Screen,
    private readonly previews: Previews,
    private readonly print: (block: Block) => void = (block) => screen.print(block),
  ) {}

  tell(event: CurbEvent): void {
    const { screen, print, activity } = this;
    activity.observe(event);
    screen.redrawSoon();
    const work = describeWork(event);
    if (work && event.type !== "check_finished") screen.note(work);
    switch (event.type) {
      case "notice":
        if (event.level === "warning") this.#warn(event.message);
        else screen.note(event.message);
        break;
      case "user_message":
        print(userBlock(event.text));
        break;
      case "llm_completion":
        if (event.reasoningTokens > 0) print(thoughtBlock(event, activity.thought));
        break;
      case "progress_note":
        print(noteBlock(event.text));
        break;
      case "reply":
        print(replyBlock(event.text, screen.width));
        break;
      case "tool_call":
        this.running.set(event.id, { row: callRow({ name: event.tool, args: event.args }), output: "" });
        break;
      case "check_started":
        this.running.set(CHECK, { row: callRow({ name: CHECK, args: { command: event.command } }), output: "" });
        break;
      case "tool_output":
      case "check_output":
        this.#addOutput(event.type === "tool_output" ? event.id : CHECK, event.text);
        break;
      case "check_finished":
        this.latestCheck = event.command;
        this.#verdict = work;
        if (this.running.has(CHECK)) this.#finish(CHECK, [resultBlock(event, screen.width)]);
        else if (this.running.size === 0) this.#giveVerdict();
        break;
      case "tool_result":
        this.#finishCall(event);
        break;
      case "compaction":
        screen.note(
          `Compacted from ${event.tokensBefore} to ${event.tokensAfter} tokens${event.summarized ? ", with a summary" : ""}.`,
        );
        break;
      case "subagent_started":
        this.#startSubagent(event.id, `${printableLine(event.agentType)} subagent`);
        break;
      case "subagent_event":
        // A child's ending reaches the screen as the result of its call.
        if (event.event.type !== "turn_finished") this.subagents.get(event.id)?.narrator.tell(event.event);
        break;
      case "subagent_finished":
        this.#finishSubagent(event.id, event.steps);
        break;
      case "turn_finished": {
        const ending = ENDINGS[event.reason];
        if (ending)
          screen.warn(event.reason === "interrupted" ? `${ending} Say what to do next, or /continue.` : ending);
        if (event.error) screen.fail(event.error);
        this.running.clear();
        this.subagents.clear();
        break;
      }
    }
  }

  /** A warning's later lines, such as a compiler's, stay lines. */
  #warn(message: string): void {
    const { screen } = this;
    const [first = "", ...rest] = message.split(/\n+/);
    screen.warn(first);
    if (rest.length > 0) screen.print(resultBlock({ ok: true, output: rest.join("\n") }, screen.width, WARNING_LINES));
  }

  /** Shows a command of the user's own as it runs, and then its result. */
  async ownCommand(
    command: string,
    run: (onOutput: (text: string) => void) => Promise<ToolResult>,
  ): Promise<ToolResult> {
    this.running.set(OWN_COMMAND, { row: callRow({ name: "!", args: { command } }), output: "" });
    try {
      const result = await run((text) => this.#addOutput(OWN_COMMAND, text));
      this.#finish(OWN_COMMAND, [resultBlock(result, this.screen.width, OWN_COMMAND_LINES)]);
      return result;
    } finally {
      this.running.delete(OWN_COMMAND);
    }
  }

  #addOutput(id: string, text: string): void {
    const running = this.running.get(id);
    if (running) running.output = extendTail(running.output, text);
    this.screen.redrawSoon();
  }

  #finishCall(result: ToolResultEvent): void {
    const change = this.previews.take(result.id);
    // A call that was refused or invalid never started.
    const head = this.running.has(result.id) ? [] : [callRow({ name: result.tool, args: { path: "" } })];
    this.#finish(result.id, [
      { rows: head },
      diffBlock(result.ok ? change : []),
      resultBlock(result, this.screen.width),
    ]);
  }

  #finish(id: string, blocks: readonly Block[]): void {
    const running = this.running.get(id);
    this.running.delete(id);
    this.print(joined([{ rows: running ? [running.row] : [] }, ...blocks]));
    this.#giveVerdict();
  }

  #giveVerdict(): void {
    if (this.#verdict) this.screen.note(this.#verdict);
    this.#verdict = undefined;
  }

  #startSubagent(id: string, label: string): void {
    const trace: Row[] = [];
    const narrator = new Narrator(this.screen, this.previews, ({ rows }) => trace.push(...rows));
    this.subagents.set(id, { label, narrator, trace });
  }

  /** Its trace is printed in one piece, since several may have run together. */
  #finishSubagent(id: string, steps: number): void {
    const { label, trace } = this.subagents.get(id) ?? { label: "subagent", trace: [] };
    this.subagents.delete(id);
    const text = dim(`${label}: ${counted(steps, "step")}`);
    this.print({
      rows: [{ lead: dim("▸ "), text }],
      unfolded: [{ lead: dim("▾ "), text }, ...indented(dim("  │ "), trace)],
    });
  }
}
