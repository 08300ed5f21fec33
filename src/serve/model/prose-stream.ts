/** Lets an action's prose through as it arrives: trimmed, and up to the opening of a call or a stop string. */
export class ProseStream {
  /** All that was let through. */
  text = "";
  endedBy: "call" | "bare call" | "stop" | undefined;
  #held = "";
  readonly #ends: readonly string[];

  constructor(
    callOpenings: readonly string[],
    private readonly stops: readonly string[],
    /** Openings of a call without its tags. They count only at the start: later on, one may be a quotation. */
    private readonly bareOpenings: readonly string[] = [],
  ) {
    this.#ends = [...callOpenings, ...stops];
  }

  /** Returns the text that is now sure to be prose. */
  push(delta: string): string {
    if (this.endedBy) return "";
    const held = this.#held + delta;
    this.#held = held;
    // The gap after a thought is not the answer's, so no stop string counts there.
    const start = this.text ? 0 : held.length - held.trimStart().length;
    const lead = this.text ? undefined : held.slice(start);
    if (this.bareOpenings.some((opening) => lead?.startsWith(opening))) {
      this.endedBy = "bare call";
      return "";
    }
    let sure = lead && this.bareOpenings.some((opening) => opening.startsWith(lead)) ? 0 : held.length;
    for (let at = 0; at < held.length; at++) {
      const counts = (end: string): boolean => at >= start || !this.stops.includes(end);
      const found = this.#ends.find((end) => held.startsWith(end, at) && counts(end));
      if (found !== undefined) {
        this.endedBy = this.stops.includes(found) ? "stop" : "call";
        return this.#release(at);
      }
      if (this.#ends.some((end) => end.startsWith(held.slice(at)) && counts(end))) sure = Math.min(sure, at);
    }
    return this.#release(sure);
  }

  /** Returns what was held back of `prose`, the step's own account of it. A step that was cut off gives none. */
  finish(prose?: string): string {
    if (!prose?.startsWith(this.text)) return this.endedBy ? "" : this.#release(this.#held.length);
    const rest = prose.slice(this.text.length);
    this.text = prose;
    return rest;
  }

  #release(length: number): string {
    const sure = this.#held.slice(0, length).trimEnd();
    this.#held = this.#held.slice(sure.length);
    const released = this.text ? sure : sure.trimStart();
    this.text += released;
    return released;
  }
}
