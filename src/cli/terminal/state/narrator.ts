import type { ToolCall } from "../../../core/calls.js";
import type { CurbEvent, ToolResultEvent } from "../../../core/events.js";
import { counted } from "../../../core/text.js";
import { ENDINGS } from "../../output/progress-view.js";
import { oneLine } from "../../output/terminal-text.js";
import { describeWork } from "../../output/work-text.js";
import { callRow, diffBlock, resultBlock } from "../text/calls.js";
import { noteBlock, replyBlock, thoughtBlock, userBlock } from "../text/messages.js";
import { type Block, dim, indented, type Row } from "../text/rows.js";
import { Activity } from "./activity.js";
import type { Screen } from "./screen.js";

interface Subagent {
  readonly label: string;
  readonly narrator: Narrator;
  readonly trace: Row[];
}

/** Turns one agent's events into finished blocks, and keeps what is still going on for the live area. */
export class Narrator {
  readonly activity = new Activity();
  readonly subagents = new Map<string, Subagent>();
  /** Started and not finished. Results come in this order. */
  readonly running: ToolCall[] = [];
  /** Set while the next change is one whose diff the user has just been shown. */
  changeShown = false;

  constructor(
    private readonly screen: Screen,
    private readonly print: (block: Block) => void = (block) => screen.print(block),
  ) {}

  tell(event: CurbEvent): void {
    const { screen, print, activity } = this;
    activity.observe(event);
    screen.redrawSoon();
    const work = describeWork(event);
    if (work) screen.note(work);
    switch (event.type) {
      case "notice":
        if (event.level === "warning") screen.warn(event.message);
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
        this.running.push({ name: event.tool, args: event.args });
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
        this.#startSubagent(event.id, `${oneLine(event.agentType)} subagent`);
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
        this.running.length = 0;
        this.subagents.clear();
        break;
      }
    }
  }

  #finishCall(result: ToolResultEvent): void {
    // A call that was refused or invalid never started.
    const call = this.running[0]?.name === result.tool ? this.running.shift() : undefined;
    const head = call ? callRow(call) : callRow({ name: result.tool, args: { path: "" } });
    const diff = call && result.ok && !this.changeShown ? diffBlock(call) : undefined;
    const blocks: Block[] = [{ rows: [head] }, ...(diff ? [diff] : []), resultBlock(result, this.screen.width)];
    this.changeShown = false;
    this.print({
      rows: blocks.flatMap(({ rows }) => rows),
      unfolded: blocks.some((block) => block.unfolded)
        ? blocks.flatMap((block) => block.unfolded ?? block.rows)
        : undefined,
    });
  }

  #startSubagent(id: string, label: string): void {
    const trace: Row[] = [];
    const narrator = new Narrator(this.screen, ({ rows }) => trace.push(...rows));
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
