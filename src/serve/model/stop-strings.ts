import { withoutStartOf } from "../../profiles/peek-action.js";

/** Lets prose through as it arrives, up to a stop string. */
export class StopStrings {
  /** All that was let through. */
  text = "";
  stopped = false;
  #held = "";

  constructor(private readonly stops: readonly string[]) {}

  /** Returns the text that is now sure to come before any stop string. */
  push(delta: string): string {
    if (this.stopped) return "";
    const held = this.#held + delta;
    this.#held = held;
    const found = this.stops.map((stop) => held.indexOf(stop)).filter((at) => at >= 0);
    this.stopped = found.length > 0;
    const ends = this.stopped ? found : this.stops.map((stop) => withoutStartOf(stop, held).length);
    return this.#release(Math.min(held.length, ...ends));
  }

  /** Returns what was held back. */
  finish(): string {
    return this.stopped ? "" : this.#release(this.#held.length);
  }

  #release(length: number): string {
    const sure = this.#held.slice(0, length).trimEnd();
    this.#held = this.#held.slice(sure.length);
    this.text += sure;
    return sure;
  }
}
