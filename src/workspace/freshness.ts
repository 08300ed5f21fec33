import type { Place } from "./place.js";

/** How long anything is believed without a new look, for file systems that report changes late or never. */
export const MAX_AGE_MS = 30_000;

/** Whether what was learned from `time` on may still be used. */
export function isCurrent(time: number, { lastChangeAt }: Place): boolean {
  return time > lastChangeAt && performance.now() - time < MAX_AGE_MS;
}
