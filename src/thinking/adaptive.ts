import { type Entry, lastActive } from "../core/transcript.js";

const NEW_REQUEST = 512;
const AFTER_FAILURE = 1024;
const AFTER_SUCCESS = 128;

/** More thought for a new request or after a failure, little after a routine success. */
export function adaptiveBudget(entries: readonly Entry[]): number {
  const last = lastActive(entries);
  if (last?.role === "results") return last.results.every(({ ok }) => ok) ? AFTER_SUCCESS : AFTER_FAILURE;
  // A notice that is not passive says that something went wrong.
  return last?.role === "notice" ? AFTER_FAILURE : NEW_REQUEST;
}
