import type { Stats } from "node:fs";

/** The coarsest clock of a common file system, FAT's, ticks every two seconds. */
const TICK_MS = 2100;

/**
 * Differs whenever the file's content does. A file changed within the last tick has none, since a second change in
 * that tick would leave its times as they are.
 */
export function stampOf({ dev, ino, size, mtimeMs, ctimeMs }: Stats): string | undefined {
  if (Date.now() - Math.max(mtimeMs, ctimeMs) < TICK_MS) return undefined;
  return `${dev}:${ino}:${size}:${mtimeMs}:${ctimeMs}`;
}
