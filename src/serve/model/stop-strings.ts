import { withoutStartOf } from "../../profiles/peek-action.js";

/** Lets prose through as it arrives, up to a stop string. */
export class StopStrings {
  /** All that was let through. */
  text = "";
  stoppedAt: string | undefined;
  #held = "";

  constructor(private readonly stops: readonly string[]) {}

  /** Returns the text that is now sure to come before any stop string. */
  push(delta: string): string {
    if (this.stoppedAt) return "";
    const held = this.#held + delta;
    this.#held = held;
    [this.stoppedAt] = this.stops
      .filter((stop) => held.includes(stop))
      .sort((a, b) => held.indexOf(a) - held.indexOf(b));
    if (this.stoppedAt) return this.#release(held.indexOf(this.stoppedAt));
    return this.#release(Math.min(held.length, ...this.stops.map((stop) => withoutStartOf(stop, held).length)));
  }

  /** Returns what was held back. */
  finish(): string {
    return this.stoppedAt ? "" : this.#release(this.#held.length);
  }

  #release(length: number): string {
    const sure = this.#held.slice(0, length).trimEnd();
    this.#held = this.#held.slice(sure.length);
    this.text += sure;
    return sure;
  }
}
