import { Pool } from "../../engines/pool.js";
import { ApiError } from "../errors.js";

/** Gives the model to one request at a time, in order of arrival, and turns away those past the limit. */
export class RequestQueue {
  readonly #model = new Pool([true]);
  readonly #admitted = new Set<Promise<unknown>>();

  constructor(private readonly maxWaiting: number) {}

  get size(): number {
    return this.#admitted.size;
  }

  requirePlace(): void {
    if (this.size <= this.maxWaiting) return;
    const message = `The queue is full (${this.maxWaiting} waiting): try again later, or restart curb with a larger --queue.`;
    throw new ApiError(429, "queue_full", message);
  }

  /** Throws at once when the queue is full. */
  add<Result>(work: () => Promise<Result>, signal: AbortSignal): Promise<Result> {
    this.requirePlace();
    const result = this.#inTurn(work, signal).finally(() => this.#admitted.delete(result));
    this.#admitted.add(result);
    return result;
  }

  async drained(): Promise<void> {
    await Promise.allSettled(this.#admitted);
  }

  async #inTurn<Result>(work: () => Promise<Result>, signal: AbortSignal): Promise<Result> {
    const turn = await this.#model.take(signal);
    try {
      return await work();
    } finally {
      this.#model.giveBack(turn);
    }
  }
}
