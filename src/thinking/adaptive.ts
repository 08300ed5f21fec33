import type { Entry } from "../core/transcript.js";

const NEW_REQUEST = 512;
const AFTER_FAILURE = 1024;
const AFTER_SUCCESS = 128;

/** More thought for a new request or after a failure, little after a routine success. */
export function adaptiveBudget(entries: readonly Entry[]): number {
  const last = entries.findLast((entry) => !(entry.role === "notice" && entry.passive));
  if (last?.role === "results") return last.results.every(({ ok }) => ok) ? AFTER_SUCCESS : AFTER_FAILURE;
  // Any other notice says that something went wrong.
  return last?.role === "notice" ? AFTER_FAILURE : NEW_REQUEST;
}
