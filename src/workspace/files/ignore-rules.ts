import { lstat, readFile } from "node:fs/promises";
import { join } from "node:path";
import ignore, { type Ignore } from "ignore";

const MAX_IGNORE_FILE_BYTES = 64 * 1024;
/** Later files override earlier ones. */
export const IGNORE_FILES = [".git/info/exclude", ".gitignore", ".ignore"];

/** Those in force in a folder, innermost first. Paths are from the root, and a folder's ends in "/". */
export type IgnoreRules = readonly { readonly folder: string; readonly matcher: Ignore }[];

/** Adds a folder's own ignore files, if `names` shows any, to the rules around it. */
export async function rulesInside(
  root: string,
  folder: string,
  names: readonly string[],
  outer: IgnoreRules,
): Promise<IgnoreRules> {
  const present = IGNORE_FILES.filter((file) => names.includes(file.split("/")[0] as string));
  if (present.length === 0) return outer;
  const texts = await Promise.all(present.map((name) => readIgnoreFile(join(root, folder, name))));
  // A file may be named "...", which the matcher otherwise refuses as a relative path.
  const matcher = ignore({ ignoreCase: false, allowRelativePaths: true }).add(texts.join("\n"));
  return [{ folder, matcher }, ...outer];
}

async function readIgnoreFile(path: string): Promise<string> {
  const stats = await lstat(path).catch(() => undefined);
  return stats?.isFile() && stats.size <= MAX_IGNORE_FILE_BYTES ? readFile(path, "utf8").catch(() => "") : "";
}

export function isIgnored(path: string, rules: IgnoreRules): boolean {
  for (const { folder, matcher } of rules) {
    const { ignored, unignored } = matcher.test(path.slice(folder.length));
    if (ignored || unignored) return ignored;
  }
  return false;
}
