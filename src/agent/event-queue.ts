import type { CurbEvent } from "../core/events.js";

/** Events that arise inside a tool, on their way to the stream that waits for that tool. */
export class EventQueue {
  readonly #waiting: CurbEvent[] = [];
  #wake: () => void = () => {};

  push(event: CurbEvent): void {
    this.#waiting.push(event);
    this.#wake();
  }

  clear(): void {
    this.#waiting.length = 0;
  }

  /** Yields queued events until `work` settles, then returns its value. */
  async *during<Value>(work: Promise<Value>): AsyncGenerator<CurbEvent, Value> {
    let settled = false;
    const onSettled = (): void => {
      settled = true;
      this.#wake();
    };
    work.then(onSettled, onSettled);
    while (!settled || this.#waiting.length > 0) {
      if (this.#waiting.length === 0) await this.#nextWake();
      yield* this.#waiting.splice(0);
    }
    return work;
  }

  #nextWake(): Promise<void> {
    return new Promise((resolve) => {
      this.#wake = resolve;
    });
  }
}
