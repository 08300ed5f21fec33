import { unlessAborted } from "../../core/interruption.js";
import type { AnswerEnding, AnswerJob, AnswerPart, Emit } from "../backend.js";
import { ApiError } from "../errors.js";

export interface Arrival {
  /** The same for requests that ask for the same. */
  readonly key: string;
  /** False where a client may want a second answer to the same question. */
  readonly mayJoin: boolean;
}

/** The requests in hand. Turns away those past the limit, and answers one that was sent again from the first. */
export class RequestQueue {
  readonly #admitted = new Map<SharedJob, string>();

  constructor(private readonly maxWaiting: number) {}

  get size(): number {
    return this.#admitted.size;
  }

  requirePlace(arrival: Arrival, capacity: number): void {
    if (this.size < capacity + this.maxWaiting || this.#original(arrival)) return;
    const message = `The queue is full (${this.maxWaiting} waiting): try again later, or restart curb with a larger --queue.`;
    throw new ApiError(429, "queue_full", message);
  }

  /** Throws at once when the queue is full. */
  add(job: AnswerJob, arrival: Arrival, capacity: number): AnswerJob["run"] {
    this.requirePlace(arrival, capacity);
    const shared = this.#original(arrival) ?? new SharedJob(job, () => this.#admitted.delete(shared));
    this.#admitted.set(shared, arrival.key);
    return (emit, signal) => shared.follow(emit, signal);
  }

  async drained(): Promise<void> {
    await Promise.allSettled(Array.from(this.#admitted.keys(), ({ ending }) => ending));
  }

  #original({ key, mayJoin }: Arrival): SharedJob | undefined {
    return mayJoin ? [...this.#admitted].find(([job, its]) => its === key && !job.isCancelled)?.[0] : undefined;
  }
}

/** One answer for every client that follows it. It is cancelled when the last has gone. */
class SharedJob {
  readonly ending: Promise<AnswerEnding>;
  readonly #parts: AnswerPart[] = [];
  readonly #followers = new Set<Emit>();
  readonly #controller = new AbortController();

  constructor(job: AnswerJob, onEnd: () => void) {
    const emit: Emit = (part) => {
      this.#parts.push(part);
      for (const follower of this.#followers) follower(part);
    };
    this.ending = job.run(emit, this.#controller.signal).finally(onEnd);
    // Its followers hear of a failure, but all may have gone by then.
    this.ending.catch(() => undefined);
  }

  get isCancelled(): boolean {
    return this.#controller.signal.aborted;
  }

  async follow(emit: Emit, signal: AbortSignal): Promise<AnswerEnding> {
    for (const part of this.#parts) emit(part);
    this.#followers.add(emit);
    try {
      return await unlessAborted(this.ending, signal);
    } finally {
      this.#followers.delete(emit);
      if (this.#followers.size === 0) this.#controller.abort();
    }
  }
}
