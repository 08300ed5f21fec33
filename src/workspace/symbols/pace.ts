import { setImmediate as nextTurn } from "node:timers/promises";

const SLICE_MS = 20;

/**
 * Over thousands of files, synchronous calls are several times faster than awaited ones. A loop of them awaits what
 * this returns, to let other work and an abort through.
 */
export function pacer(signal: AbortSignal): () => Promise<void> {
  let sliceEnd = performance.now() + SLICE_MS;
  return async () => {
    signal.throwIfAborted();
    if (performance.now() < sliceEnd) return;
    await nextTurn();
    sliceEnd = performance.now() + SLICE_MS;
  };
}
