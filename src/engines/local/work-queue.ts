import { Mutex } from "async-mutex";
import { unlessAborted } from "../../core/interruption.js";
import { takeTurn } from "../turns.js";

/** The sole use of a context, until released. */
export interface Lease {
  /** Awaits native work. That can't be interrupted, so an abort throws at once and leaves it to finish. */
  run<Result>(work: () => Promise<Result>): Promise<Result>;
  /** Lets the next in line start, once any work left behind has finished. */
  release(): void;
}

/** Hands out one lease at a time, in the order asked. */
export class WorkQueue {
  private readonly mutex = new Mutex();
  private latestWork: Promise<unknown> = Promise.resolve();
  private isClosed = false;

  /** Refuses further work, and waits for what is running. A lease that is never released can't hold it up. */
  async close(): Promise<void> {
    this.isClosed = true;
    await this.latestWork;
  }

  async acquire(signal?: AbortSignal): Promise<Lease> {
    const endTurn = await takeTurn(this.mutex, signal);
    const run = async <Result>(work: () => Promise<Result>): Promise<Result> => {
      signal?.throwIfAborted();
      if (this.isClosed) throw new Error("The engine has been disposed of.");
      const result = work();
      this.latestWork = result.catch(() => undefined);
      return unlessAborted(result, signal);
    };
    return { run, release: () => void this.latestWork.then(endTurn) };
  }
}
