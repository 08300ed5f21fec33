import type { CurbEvent, LlmCompletionEvent, TurnEndReason } from "../../core/events.js";
import { ActionText } from "./action-text.js";
import { StatusLine } from "./status-line.js";
import { printable, printableLine } from "./terminal-text.js";
import { describeWork } from "./work-text.js";

const GAUGE_CELLS = 12;
const TAIL_CHARS = 400;
/** A gauge in megabytes would say nothing about these. */
const SMALL_FILE_BYTES = 1e6;

export const ENDINGS: Partial<Record<TurnEndReason, string>> = {
  max_steps: "The step limit forced this reply; --max-steps raises it.",
  loop_guard: "The model kept repeating itself, so this reply was forced.",
  interrupted: "Interrupted.",
};

/** What a person sees on stderr while curb works. */
export class ProgressView {
  readonly #status: StatusLine;
  readonly #action = new ActionText();
  #actionTokens = 0;
  #budget: number | null = null;
  #topic = "";
  #tail = "";
  #toldOfSmallFiles = false;

  constructor(stream: NodeJS.WriteStream) {
    this.#status = new StatusLine(stream);
  }

  /** `lead` marks the lines of a subagent. */
  show(event: CurbEvent, lead: string = ""): void {
    const status = this.#status;
    const print = (text: string): void => status.print(lead + printableLine(text, status.columns - lead.length - 1));
    const work = describeWork(event);
    if (work) status.print(lead + printableLine(work));
    switch (event.type) {
      case "notice":
        status.print(`${event.level === "warning" ? "warning: " : ""}${printableLine(event.message)}`);
        break;
      case "weights_progress": {
        const { phase, name, doneBytes, totalBytes } = event;
        if (phase === "download" && totalBytes < SMALL_FILE_BYTES) {
          if (!this.#toldOfSmallFiles) status.print("download the model's small files");
          this.#toldOfSmallFiles = true;
          break;
        }
        const amount = `${megabytes(doneBytes)} of ${megabytes(totalBytes)} MB`;
        status.update(`${phase} ${name}`, `${phase} ${gauge(doneBytes, totalBytes)} ${amount} ${printableLine(name)}`);
        break;
      }
      case "step_started":
        this.#budget = event.budget;
        this.#topic = "";
        break;
      case "prefill_progress": {
        const [done, total] = [event.done - event.cached, event.total - event.cached];
        status.update("prefill", `${lead}step ${event.step}: reading ${gauge(done, total)} ${done}/${total} tokens`);
        break;
      }
      case "thought_delta": {
        const used = this.#budget
          ? `${gauge(event.tokens, this.#budget)} ${event.tokens}/${this.#budget}`
          : event.tokens;
        this.#stream(event.type, `${lead}step ${event.step}: thinking ${used} tokens`, event.text);
        break;
      }
      case "action_delta":
        this.#actionTokens = event.tokens;
        break;
      case "prose_delta":
      case "call_delta":
        this.#stream(
          "action",
          `${lead}step ${event.step}: acting, ${this.#actionTokens} tokens`,
          this.#action.add(event),
        );
        break;
      case "tool_output":
        this.#stream(event.id, `${lead}step ${event.step}: running`, event.text);
        break;
      case "check_started":
      case "check_output":
        this.#stream("check", `${lead}running the check`, event.type === "check_output" ? event.text : "");
        break;
      case "budget_changed":
        this.#budget = event.budget;
        break;
      case "llm_completion":
        print(describeStep(event));
        break;
      case "progress_note":
        status.print(`${lead}note: ${printable(event.text)}`);
        break;
      case "tool_call":
        print(`> ${event.tool} ${JSON.stringify(event.args)}`);
        break;
      case "tool_result":
        print(`< ${event.tool}${event.ok ? "" : " failed"}: ${event.output.slice(0, 2 * TAIL_CHARS)}`);
        break;
      case "compaction":
        print(`Compacted to ${event.tokensAfter} tokens${event.summarized ? ", with a summary" : ""}.`);
        break;
      case "subagent_event":
        // A child's ending reaches the screen as the result of its call.
        if (event.event.type !== "turn_finished") this.show(event.event, `  ${event.id.slice(0, 4)} | `);
        break;
      case "turn_finished": {
        status.clear();
        const ending = ENDINGS[event.reason];
        if (ending) print(ending);
        break;
      }
    }
  }

  end(): void {
    this.#status.clear();
  }

  /** The label, then as much of the latest text as fits. */
  #stream(topic: string, label: string, text: string): void {
    this.#tail = ((topic === this.#topic ? this.#tail : "") + text).slice(-TAIL_CHARS);
    this.#topic = topic;
    const room = this.#status.columns - label.length - 3;
    this.#status.update(topic, room > 0 ? `${label}  ${printableLine(this.#tail).slice(-room).toWellFormed()}` : label);
  }
}

function describeStep({ step, prelude, budget, reasoningTokens, cut, durationMs }: LlmCompletionEvent): string {
  const limit = budget === null ? "" : `/${budget}`;
  const thought = prelude === "disabled" ? "no thought" : `thought ${reasoningTokens}${limit} tokens`;
  return `step ${step}: ${thought}${cut ? ", cut" : ""}, ${(durationMs / 1000).toFixed(1)} s`;
}

function gauge(done: number, total: number): string {
  const filled = Math.round(GAUGE_CELLS * Math.min(1, Math.max(0, done / total || 0)));
  return `[${"#".repeat(filled).padEnd(GAUGE_CELLS, "-")}]`;
}

function megabytes(bytes: number): number {
  return Math.round(bytes / 1e6);
}
