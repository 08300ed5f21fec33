import { accessSync, constants, lstatSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { CurbError } from "../../core/errors.js";
import { formatBytes } from "../../core/text.js";
import { isInside } from "../files/paths.js";
import type { Store } from "./store.js";
import { type Change, MAX_FILE_BYTES } from "./version.js";

const MAX_FILES = 50_000;
const MAX_NEW_BYTES = 500 * 1024 ** 2;
const MAX_LISTING_MS = 20_000;
/** For a workspace with no `.gitignore` of its own. */
const INSTALLED = ["node_modules/", "__pycache__/", ".venv/"];
const NO_OBJECT = "0".repeat(40);
const EMPTY_BLOB = "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391";

export interface Snapshot {
  readonly tree: string;
  /** What was there but is not in the tree, from the workspace: ignored, too large or unreadable. */
  readonly uncovered: readonly string[];
}

interface Entry {
  /** The second of `git status`'s two letters, which compares the file with the index. */
  readonly state: string;
  readonly path: string;
}

/** Saves the workspace's files. Only those that changed since the last snapshot are read. Throws past the limits. */
export async function takeSnapshot(store: Store, ownFolders: readonly string[]): Promise<Snapshot> {
  const { workspace } = store;
  const own = ownFolders.filter((folder) => folder !== workspace && isInside(workspace, folder));
  await store.exclude([
    ...INSTALLED,
    ...own.map((path) => `/${relative(workspace, path).replace(/[^\w/]/gu, "\\$&")}`),
  ]);
  const entries = await listEntries(store);
  if (entries.length > MAX_FILES) throw new CurbError(`the workspace has over ${MAX_FILES.toLocaleString("en")} files`);

  const [added, removed, uncovered]: [string[], string[], string[]] = [[], [], []];
  let bytes = 0;
  for (const { state, path } of entries) {
    if (state === " ") continue;
    const size = state === "!" || state === "D" ? undefined : savableSize(join(workspace, path));
    bytes += size ?? 0;
    if (size !== undefined) added.push(path);
    else if (state !== "D") uncovered.push(path.replace(/\/$/, ""));
    if (size === undefined && state !== "!" && state !== "?") removed.push(path);
  }
  if (bytes > MAX_NEW_BYTES)
    throw new CurbError(`the workspace has over ${formatBytes(MAX_NEW_BYTES)} of unsaved files`);
  await setEntries(store, `0 ${NO_OBJECT}`, removed);
  if (added.length > 0)
    await store.git(["update-index", "--add", "--remove", "--replace", "-z", "--stdin"], added.join("\0"));
  return { tree: (await store.git(["write-tree"])).trim(), uncovered };
}

/** By absolute path. A file that one of them doesn't cover is left out: it must never pass for a new one. */
export async function changesBetween(store: Store, before: Snapshot, after: Snapshot): Promise<Change[]> {
  if (before.tree === after.tree) return [];
  const uncovered = new Set([...before.uncovered, ...after.uncovered]);
  const isCovered = (path: string): boolean => path === "." || (!uncovered.has(path) && isCovered(dirname(path)));
  const records = await store.git(["diff-tree", "-r", "-z", "--no-renames", before.tree, after.tree]);
  const version = (mode?: string, id?: string): string | null => (id === NO_OBJECT ? null : `${mode} ${id}`);
  return [...records.matchAll(/:(\d+) (\d+) (\w+) (\w+) \w\0([^\0]+)\0/g)].flatMap(
    ([, oldMode, newMode, oldId, newId, path = ""]) =>
      isCovered(path)
        ? [{ path: join(store.workspace, path), before: version(oldMode, oldId), after: version(newMode, newId) }]
        : [],
  );
}

/** git lists a repository inside the workspace as one entry, until the index holds any path below it. */
async function listEntries(store: Store, opened: readonly string[] = []): Promise<Entry[]> {
  const flags = ["--porcelain", "-z", "--untracked-files=all", "--ignored=matching", "--no-renames"];
  const records = (await store.git(["status", ...flags], undefined, MAX_LISTING_MS)).split("\0").slice(0, -1);
  const entries = records.map((record) => ({ state: record.charAt(1), path: record.slice(3) }));
  const nested = entries.flatMap(({ state, path }) =>
    state === "?" && path.endsWith("/") && !opened.includes(path) ? [path] : [],
  );
  if (nested.length === 0) return entries;
  // These files don't exist, so they are listed as deleted, and leave the index again.
  const placeholders = nested.map((folder) => `${folder}.curb-placeholder`);
  await setEntries(store, `100644 ${EMPTY_BLOB}`, placeholders);
  return listEntries(store, [...opened, ...nested]);
}

async function setEntries(store: Store, version: string, paths: readonly string[]): Promise<void> {
  const lines = paths.map((path) => `${version}\t${path}\0`).join("");
  if (lines) await store.git(["update-index", "-z", "--index-info"], lines);
}

function savableSize(path: string): number | undefined {
  try {
    const stats = lstatSync(path);
    if (stats.isSymbolicLink()) return stats.size;
    accessSync(path, constants.R_OK);
    return stats.isFile() && stats.size <= MAX_FILE_BYTES ? stats.size : undefined;
  } catch {
    return undefined;
  }
}
