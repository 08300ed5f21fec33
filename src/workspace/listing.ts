import { join } from "node:path";
import { fitLines, oneLine } from "../core/text.js";
import { SKIPPED_FOLDERS } from "./files/find-paths.js";
import { folderEntries } from "./files/folder.js";
import { type IgnoreRules, isIgnored, rulesInside } from "./files/ignore-rules.js";

/** About 250 tokens, which a slow machine reads in twenty seconds. */
const MAX_LINES = 40;
const MAX_CHARS = 800;

const SOURCE_FOLDER = /^(?:src|sources?|lib|app|pkg|cmd|internal|packages|crates)\/$/i;
const SIDE_FOLDER = /^(?:_*tests?_*|specs?|bench\w*|scripts?|tools)\/$/i;
const LAST_FOLDER = /^(?:docs?|documentation|examples?|samples?|vendor|third_party|dist|build)\/$/i;
const CODE_FILE =
  /\.(?:[cm]?[jt]sx?|py|go|rs|java|kts?|scala|swift|rb|php|cs|[ch](?:pp|xx)?|cc|vue|svelte|exs?|lua|zig|dart|hs|ml|jl|r|sh)$/i;

interface Folder {
  readonly entry: Entry;
  readonly children: readonly Entry[];
  /** Lower ones are opened first. */
  readonly rank: number;
}

interface Entry {
  /** From the root. A folder's ends in "/". */
  readonly path: string;
  readonly rules: IgnoreRules;
}

/** One path a line. Folders are opened, source before the rest, while their content fits; the others end in "/". */
export async function listWorkspace(root: string): Promise<string> {
  const top = await entriesOf(root, { path: "", rules: [] });
  if (top.length === 0) return "(no files)";
  const linesOf = (entries: readonly Entry[]): string[] => entries.map(({ path }) => oneLine(path));
  const fitting = (entries: readonly Entry[]): string[] => fitLines(linesOf(entries), MAX_LINES, MAX_CHARS);
  if (fitting(top).length < top.length) return [...fitting(top), "(and more: use glob)"].join("\n");

  let listed = top;
  const queue = await foldersAmong(root, top, undefined);
  for (let folder = queue.shift(); folder; folder = queue.shift()) {
    const { entry, children } = folder;
    const opened = listed.toSpliced(listed.indexOf(entry), 1, ...children);
    if (children.length === 0 || fitting(opened).length < opened.length) continue;
    listed = opened;
    queue.push(...(await foldersAmong(root, children, folder)));
    queue.sort((a, b) => a.rank - b.rank);
  }
  return linesOf(listed).join("\n");
}

async function foldersAmong(root: string, entries: readonly Entry[], parent: Folder | undefined): Promise<Folder[]> {
  const visible = entries.filter(({ path }) => path.endsWith("/") && !/(^|\/)\./.test(path));
  const folders = await Promise.all(
    visible.map(async (entry) => {
      const children = await entriesOf(root, entry);
      const name = entry.path.slice(parent?.entry.path.length);
      return { entry, children, rank: rankOf(name, children, parent?.rank) };
    }),
  );
  return folders.sort((a, b) => a.rank - b.rank);
}

/** 0 for source by its name, 1 for other code, 2 for tests and scripts, 3 for documents and the like. */
function rankOf(name: string, children: readonly Entry[], parentRank: number | undefined): number {
  const files = children.filter(({ path }) => !path.endsWith("/"));
  const mostlyOther = files.filter(({ path }) => CODE_FILE.test(path)).length < (files.length - 2) / 4;
  if (SOURCE_FOLDER.test(name)) return parentRank ?? 0;
  if (LAST_FOLDER.test(name) || mostlyOther) return 3;
  return SIDE_FOLDER.test(name) ? Math.max(parentRank ?? 0, 2) : (parentRank ?? 1);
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
