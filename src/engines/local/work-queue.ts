/** The sole use of a context, until released. */
export interface Lease {
  /** Awaits native work. That can't be interrupted, so an abort throws at once and leaves it to finish. */
  run<Result>(work: () => Promise<Result>): Promise<Result>;
  /** Lets the next in line start, once any work left behind has finished. */
  release(): void;
}

/** Hands out one lease at a time, in the order asked. */
export class WorkQueue {
  private last: Promise<unknown> = Promise.resolve();
  private latestWork: Promise<unknown> = Promise.resolve();
  private isClosed = false;

  /** Refuses further work, and waits for what is running. A lease that is never released can't hold it up. */
  async close(): Promise<void> {
    this.isClosed = true;
    await this.latestWork;
  }

  async acquire(signal?: AbortSignal): Promise<Lease> {
    let inFlight = this.last;
    let release = (): void => {};
    this.last = new Promise((resolve) => {
      release = () => resolve(inFlight);
    });
    const run = async <Result>(work: () => Promise<Result>): Promise<Result> => {
      signal?.throwIfAborted();
      if (this.isClosed) throw new Error("The engine has been disposed of.");
      const result = work();
      inFlight = this.latestWork = result.catch(() => undefined);
      return unlessAborted(result, signal);
    };
    try {
      await unlessAborted(inFlight, signal);
    } catch (error) {
      release();
      throw error;
    }
    return { run, release };
  }
}

export function unlessAborted<Result>(result: Promise<Result>, signal: AbortSignal | undefined): Promise<Result> {
  if (!signal) return result;
  if (signal.aborted) return Promise.reject(signal.reason);
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal.reason);
    signal.addEventListener("abort", abort, { once: true });
    result.then(resolve, reject).finally(() => signal.removeEventListener("abort", abort));
  });
}
