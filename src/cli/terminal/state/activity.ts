import type { CurbEvent } from "../../../core/events.js";
import { ActionText } from "../../output/action-text.js";

/** The tail is cut back in large bites, so that its lines seldom wrap anew. */
const TAIL_CHARS = 1000;
/** A speed needs this long to mean anything. */
const MIN_SAMPLE_MS = 300;

/** What one agent is doing at this moment. */
export class Activity {
  phase: "waiting" | "reading" | "thinking" | "acting" | "running" = "waiting";
  /** The phase's tokens so far, and their limit if it has one. */
  done = 0;
  total: number | null = null;
  /** The latest text of the thought or action. */
  tail = "";
  thought = "";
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
      case "step_started":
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
      case "prose_delta":
      case "call_delta":
        this.#show(this.#action.add(event));
        break;
      case "llm_completion":
        this.contextUsed = event.promptTokens + event.completionTokens;
        this.phase = "waiting";
        break;
      case "tool_call":
        this.phase = "running";
        break;
      case "compaction":
        this.contextUsed = event.tokensAfter;
        break;
      case "step_finished":
      case "turn_finished":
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
    this.tail = this.tail ? this.tail + text : text.trimStart();
    if (this.tail.length > 2 * TAIL_CHARS) this.tail = this.tail.slice(-TAIL_CHARS).toWellFormed();
  }

  #generated(stepTokens: number): void {
    this.tokensPerSecond = this.#phaseSpeed || this.tokensPerSecond;
    this.contextUsed = this.#promptTokens + stepTokens;
  }
}
