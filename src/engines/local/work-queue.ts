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

  async acquire(signal?: AbortSignal): Promise<Lease> {
    let inFlight = this.last;
    let release = (): void => {};
    this.last = new Promise((resolve) => {
      release = () => resolve(inFlight);
    });
    const run = async <Result>(work: () => Promise<Result>): Promise<Result> => {
      signal?.throwIfAborted();
      const result = work();
      inFlight = result.catch(() => undefined);
      return signal ? unlessAborted(result, signal) : result;
    };
    try {
      await run(() => inFlight);
    } catch (error) {
      release();
      throw error;
    }
    return { run, release };
  }
}

function unlessAborted<Result>(result: Promise<Result>, signal: AbortSignal): Promise<Result> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal.reason);
    signal.addEventListener("abort", abort, { once: true });
    result.then(resolve, reject).finally(() => signal.removeEventListener("abort", abort));
  });
}
