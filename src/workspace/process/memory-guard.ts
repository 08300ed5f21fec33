import { freemem, totalmem } from "node:os";

const POLL_MS = 100;
/** The share of the machine's memory under which it starts to swap, or to kill programs. */
const LOW_SHARE = 0.1;

/**
 * Aborts work that takes half of the free memory and leaves the machine short, and then gives undefined. A limit on the
 * process would also stop the runtimes that only reserve memory. Only Linux counts its caches as free, so only it is watched.
 */
export async function unlessMemoryFills<Result>(
  work: (signal: AbortSignal) => Promise<Result>,
  signal: AbortSignal,
  free: () => number = freemem,
): Promise<Result | undefined> {
  if (process.platform !== "linux") return work(signal);
  const floor = Math.min(free() / 2, totalmem() * LOW_SHARE);
  const guard = new AbortController();
  const timer = setInterval(() => free() < floor && guard.abort(), POLL_MS);
  const result = await work(AbortSignal.any([signal, guard.signal])).finally(() => clearInterval(timer));
  return guard.signal.aborted ? undefined : result;
}
