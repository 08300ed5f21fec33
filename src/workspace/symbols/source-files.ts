import { lstatSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { SKIPPED_FOLDERS } from "../files/find-paths.js";
import { type IgnoreRules, isIgnored, rulesInside } from "../files/ignore-rules.js";
import { stampOf } from "../files/stamp.js";
import { languageOf } from "./languages.js";
import { pacer } from "./pace.js";

/** Larger source files are generated, as are those whose lines are this long on average. */
const MAX_FILE_BYTES = 512 * 1024;
const MINIFIED_LINE_CHARS = 1000;
const MAX_TOTAL_BYTES = 200 * 1024 * 1024;
const MAX_ENTRIES = 200_000;

/**
 * Each source file's stamp, by its path from the root, or nothing for a tree too large to index. Follows no link.
 * `entering` hears of each folder before it is read.
 */
export async function findSources(
  root: string,
  entering: (folder: string) => void,
  signal: AbortSignal,
): Promise<Map<string, string | undefined> | undefined> {
  const pace = pacer(signal);
  const stamps = new Map<string, string | undefined>();
  const folders: { path: string; outer: IgnoreRules }[] = [{ path: "", outer: [] }];
  let [entryCount, bytes] = [0, 0];
  for (const folder of folders) {
    entering(join(root, folder.path));
    const entries = ifReadable(() => readdirSync(join(root, folder.path), { withFileTypes: true })) ?? [];
    const names = entries.map(({ name }) => name);
    const rules = await rulesInside(root, folder.path, names, folder.outer);
    for (const entry of entries) {
      const path = folder.path + entry.name;
      if (entry.isDirectory()) {
        if (SKIPPED_FOLDERS.includes(entry.name) || isIgnored(`${path}/`, rules)) continue;
        folders.push({ path: `${path}/`, outer: rules });
      } else if (languageOf(path) && !isIgnored(path, rules)) {
        await pace();
        const stats = ifReadable(() => lstatSync(`${root}/${path}`));
        if (!stats?.isFile() || stats.size > MAX_FILE_BYTES) continue;
        stamps.set(path, stampOf(stats));
        bytes += stats.size;
      }
    }
    entryCount += entries.length;
    if (entryCount > MAX_ENTRIES || bytes > MAX_TOTAL_BYTES) return undefined;
    await pace();
  }
  return stamps;
}

/** Empty for a file that is binary, minified or unreadable. */
export function readSource(path: string): string {
  const text = ifReadable(() => readFileSync(path, "utf8")) ?? "";
  const fewestLines = Math.floor(text.length / MINIFIED_LINE_CHARS);
  return text.includes("\0") || text.split("\n", fewestLines).length < fewestLines ? "" : text;
}

/** A file that vanishes or is closed to us is left out, as `search` leaves it out. */
function ifReadable<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}
