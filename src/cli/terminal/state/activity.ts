import type { CurbEvent } from "../../../core/events.js";
import { ActionText } from "../../output/action-text.js";

/** The tail is cut back in large bites, so that its lines seldom wrap anew. */
const TAIL_CHARS = 1000;
/** A speed needs this long to mean anything. */
const MIN_SAMPLE_MS = 300;

const FILE_TOOLS = ["write", "edit"];

export function extendTail(tail: string, text: string): string {
  const longer = tail ? tail + text : text.replace(/^\n+/, "");
  return longer.length > 2 * TAIL_CHARS ? longer.slice(-TAIL_CHARS).toWellFormed() : longer;
}

/** What one agent is doing at this moment. */
export class Activity {
  phase: "waiting" | "reading" | "thinking" | "acting" | "running" | "fetching" = "waiting";
  /** The phase's tokens so far, and their limit if it has one. */
  done = 0;
  total: number | null = null;
  /** The latest text of the thought or action. */
  tail = "";
  thought = "";
  /** The path of the file that is being written, as far as it is known. */
  file?: string;
  /** What is being done to a model's weights, while `done` counts bytes. */
  transfer = "";
  /** From the check's first failure to the end of the turn. */
  attempt?: number;
  contextUsed?: number;
  tokensPerSecond?: number;
  readonly #action = new ActionText();
  #budget: number | null = null;
  #promptTokens = 0;
  #thoughtTokens = 0;
  #phaseStart = { at: 0, done: 0 };
  #phaseSpeed?: number;

  get secondsLeft(): number | undefined {
    const speed = this.phase === "reading" ? this.#phaseSpeed : this.tokensPerSecond;
    return speed && this.total !== null ? Math.max(0, this.total - this.done) / speed : undefined;
  }

  observe(event: CurbEvent): void {
    switch (event.type) {
      case "weights_progress":
        this.transfer = event.phase;
        this.#advance(event.doneBytes < event.totalBytes ? "fetching" : "waiting", event.doneBytes, event.totalBytes);
        break;
      case "attempt_started":
        this.attempt = event.attempt;
        break;
      case "step_started":
        this.file = undefined;
        this.#budget = event.budget;
        this.thought = "";
        this.#thoughtTokens = 0;
        this.phase = "waiting";
        break;
      case "budget_changed":
        this.#budget = event.budget;
        if (this.phase === "thinking") this.total = event.budget;
        break;
      case "prefill_progress":
        this.contextUsed = this.#promptTokens = event.total;
        this.#advance("reading", event.done - event.cached, event.total - event.cached);
        break;
      case "thought_delta":
        this.thought += event.text;
        this.#thoughtTokens = event.tokens;
        this.#advance("thinking", event.tokens, this.#budget);
        this.#generated(event.tokens);
        this.#show(event.text);
        break;
      case "action_delta":
        this.#advance("acting", event.tokens, null);
        this.#generated(this.#thoughtTokens + event.tokens);
        break;
      case "call_delta":
        if (event.phase === "started") this.file = FILE_TOOLS.includes(event.tool) ? "" : undefined;
        else if (event.argument === "path" && this.file !== undefined) this.file += event.text;
        this.#show(this.#action.add(event));
        break;
      case "prose_delta":
        this.#show(this.#action.add(event));
        break;
      case "llm_completion":
        this.contextUsed = event.promptTokens + event.completionTokens;
        this.phase = "waiting";
        break;
      case "tool_call":
      case "check_started":
        this.phase = "running";
        break;
      case "compaction":
        this.contextUsed = event.tokensAfter;
        break;
      case "step_finished":
      case "check_finished":
      case "question_answered":
        this.phase = "waiting";
        break;
      case "turn_finished":
        this.attempt = undefined;
        this.phase = "waiting";
        break;
    }
  }

  #advance(phase: Activity["phase"], done: number, total: number | null): void {
    const now = performance.now();
    if (phase !== this.phase) {
      this.#phaseStart = { at: now, done };
      this.#phaseSpeed = undefined;
      this.tail = "";
    }
    const elapsed = now - this.#phaseStart.at;
    if (elapsed >= MIN_SAMPLE_MS) this.#phaseSpeed = (1000 * (done - this.#phaseStart.done)) / elapsed;
    Object.assign(this, { phase, done, total });
  }

  #show(text: string): void {
    this.tail = extendTail(this.tail, text);
  }

  #generated(stepTokens: number): void {
    this.tokensPerSecond = this.#phaseSpeed || this.tokensPerSecond;
    this.contextUsed = this.#promptTokens + stepTokens;
  }
}
