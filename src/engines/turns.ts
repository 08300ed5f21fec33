import type { MutexInterface, SemaphoreInterface } from "async-mutex";
import { unlessAborted } from "../core/interruption.js";

/** Waits for a turn, in the order asked, and returns the function that ends it. An abort gives up the place. */
export async function takeTurn(lock: MutexInterface | SemaphoreInterface, signal?: AbortSignal): Promise<() => void> {
  signal?.throwIfAborted();
  const turn = lock.acquire().then((granted) => (Array.isArray(granted) ? granted[1] : granted));
  return unlessAborted(turn, signal).catch((error: unknown) => {
    void turn.then((end) => end());
    throw error;
  });
}
