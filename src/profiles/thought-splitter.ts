import type { Prelude } from "../grammar/prelude.js";
import type { Profile } from "./profile.js";

export interface Split {
  readonly thought: string;
  readonly action: string;
}

/** Divides a step's stream into thought and action at the point where the grammar does. */
export class ThoughtSplitter {
  #phase: "opening" | "thought" | "action";
  readonly #open: string;
  readonly #close: string;
  readonly #closers: readonly string[];
  readonly #without: readonly string[];
  /** Text that may yet turn out to be a marker. */
  #held = "";
  #units = 0;

  constructor({ thought, calls }: Profile, prelude: Prelude["variant"]) {
    this.#open = thought?.open ?? "";
    this.#close = thought?.close ?? "";
    this.#closers = thought?.closedByCall ? [this.#close, calls.open] : [this.#close];
    this.#without = thought?.without ?? [];
    this.#phase = !thought || prelude === "disabled" ? "action" : this.#open ? "opening" : "thought";
  }

  get phase(): "opening" | "thought" | "action" {
    return this.#phase;
  }

  /** The thought's length as the grammar counts it: a run that starts like a closer is one unit. */
  get units(): number {
    return this.#units;
  }

  /** Whether the text so far ends in what may become a marker. */
  get isHolding(): boolean {
    return this.#held !== "";
  }

  /** Whether the thought is over, and the rest of a close of several markers is still to come. */
  get isClosing(): boolean {
    return this.#without.some((marker) => this.#held.startsWith(marker));
  }

  push(text: string): Split {
    let thought = "";
    let action = "";
    for (const character of text) {
      if (this.#phase === "action") action += character;
      else if (this.#phase === "opening") action += this.#readOpening(character);
      else {
        const split = this.#readThought(character);
        thought += split.thought;
        action += split.action;
      }
    }
    return { thought, action };
  }

  /** Ends the thought from outside, and returns what was held back of it. */
  closeThought(): string {
    this.#phase = "action";
    return this.#release();
  }

  #readOpening(character: string): string {
    this.#held += character;
    if (!this.#open.startsWith(this.#held)) return this.closeThought();
    if (this.#held === this.#open) {
      this.#phase = "thought";
      this.#release();
    }
    return "";
  }

  #readThought(character: string): Split {
    const candidate = this.#held + character;
    if (this.#closers.includes(candidate)) {
      this.closeThought();
      return { thought: "", action: candidate === this.#close ? "" : candidate };
    }
    if (this.#startsCloser(candidate)) {
      this.#held = candidate;
      return { thought: "", action: "" };
    }
    const thought = this.#release();
    if (this.#startsCloser(character)) {
      this.#held = character;
      return { thought, action: "" };
    }
    this.#units++;
    return { thought: thought + character, action: "" };
  }

  #startsCloser(text: string): boolean {
    return this.#close.startsWith(text) || this.#without.some((marker) => marker.startsWith(text));
  }

  #release(): string {
    const held = this.#held;
    this.#held = "";
    return held;
  }
}
