import { lstat, readFile } from "node:fs/promises";
import { join } from "node:path";
import ignore, { type Ignore } from "ignore";
import { SKIPPED_FOLDERS } from "./files/find-paths.js";
import { folderEntries } from "./files/folder.js";
import { fitLines, oneLine } from "./text.js";

/** About 250 tokens, which a slow machine reads in twenty seconds. */
const MAX_LINES = 40;
const MAX_CHARS = 800;
const MAX_IGNORE_FILE_BYTES = 64 * 1024;
/** Later files override earlier ones. */
const IGNORE_FILES = [".git/info/exclude", ".gitignore", ".ignore"];

interface Rules {
  readonly folder: string;
  readonly matcher: Ignore;
}

interface Entry {
  /** From the root. A folder's ends in "/". */
  readonly path: string;
  /** Those in force where the entry lies, innermost first. */
  readonly rules: readonly Rules[];
}

/** One path a line. Folders are opened, shallow ones first, while their content fits; the others end in "/". */
export async function listWorkspace(root: string): Promise<string> {
  const top = await entriesOf(root, { path: "", rules: [] });
  if (top.length === 0) return "(no files)";
  const linesOf = (entries: readonly Entry[]): string[] => entries.map(({ path }) => oneLine(path));
  const fitting = (entries: readonly Entry[]): string[] => fitLines(linesOf(entries), MAX_LINES, MAX_CHARS);
  if (fitting(top).length < top.length) return [...fitting(top), "(and more: use glob)"].join("\n");

  let listed = top;
  const queue = [...top];
  for (const folder of queue) {
    const hidden = /(^|\/)\./.test(folder.path);
    if (!folder.path.endsWith("/") || hidden) continue;
    const children = await entriesOf(root, folder);
    const opened = listed.toSpliced(listed.indexOf(folder), 1, ...children);
    if (children.length === 0 || fitting(opened).length < opened.length) continue;
    listed = opened;
    queue.push(...children);
  }
  return linesOf(listed).join("\n");
}

async function entriesOf(root: string, folder: Entry): Promise<Entry[]> {
  const names = await folderEntries(join(root, folder.path)).catch(() => []);
  const texts = await Promise.all(IGNORE_FILES.map((name) => readIgnoreFile(join(root, folder.path, name))));
  // A file may be named "...", which the matcher otherwise refuses as a relative path.
  const matcher = ignore({ ignoreCase: false, allowRelativePaths: true }).add(texts.join("\n"));
  const rules = [{ folder: folder.path, matcher }, ...folder.rules];
  return names
    .filter((name) => !SKIPPED_FOLDERS.includes(name.replace(/\/$/, "")))
    .map((name) => ({ path: folder.path + name, rules }))
    .filter((entry) => !isIgnored(entry));
}

async function readIgnoreFile(path: string): Promise<string> {
  const stats = await lstat(path).catch(() => undefined);
  return stats?.isFile() && stats.size <= MAX_IGNORE_FILE_BYTES ? readFile(path, "utf8").catch(() => "") : "";
}

function isIgnored({ path, rules }: Entry): boolean {
  for (const { folder, matcher } of rules) {
    const { ignored, unignored } = matcher.test(path.slice(folder.length));
    if (ignored || unignored) return ignored;
  }
  return false;
}
