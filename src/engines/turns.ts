import type { MutexInterface, SemaphoreInterface } from "async-mutex";

/** Waits for a turn, in the order asked, and returns the function that ends it. An abort gives up the place. */
export async function takeTurn(lock: MutexInterface | SemaphoreInterface, signal?: AbortSignal): Promise<() => void> {
  signal?.throwIfAborted();
  const turn = lock.acquire().then((granted) => (Array.isArray(granted) ? granted[1] : granted));
  return unlessAborted(turn, signal).catch((error: unknown) => {
    void turn.then((end) => end());
    throw error;
  });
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
