import { join } from "node:path";
import { fitLines, oneLine } from "../core/text.js";
import { SKIPPED_FOLDERS } from "./files/find-paths.js";
import { folderEntries } from "./files/folder.js";
import { type IgnoreRules, isIgnored, rulesInside } from "./files/ignore-rules.js";

/** About 250 tokens, which a slow machine reads in twenty seconds. */
const MAX_LINES = 40;
const MAX_CHARS = 800;

interface Entry {
  /** From the root. A folder's ends in "/". */
  readonly path: string;
  readonly rules: IgnoreRules;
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
  const bareNames = names.map((name) => name.replace(/\/$/, ""));
  const rules = await rulesInside(root, folder.path, bareNames, folder.rules);
  return names
    .filter((name) => !SKIPPED_FOLDERS.includes(name.replace(/\/$/, "")))
    .map((name) => ({ path: folder.path + name, rules }))
    .filter(({ path }) => !isIgnored(path, rules));
}
