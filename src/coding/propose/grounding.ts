import { readdir } from "node:fs/promises";
import { join, posix } from "node:path";
import type { Narrowing, ToolCall } from "../../core/calls.js";
import type { Entry } from "../../core/transcript.js";
import { SKIPPED_FOLDERS } from "../../workspace/files/find-paths.js";
import type { Place } from "../../workspace/place.js";
import { pathsIn } from "../context/mentions.js";
import { openText } from "../context/source-file.js";

/** A folder whose entries would pass this is not listed, and any path in it is admitted. */
const MAX_PATHS = 2000;
/** Of the files whose `old` is held to their lines. In any other file it is free. */
const MAX_FILES = 8;
const MAX_CHARS = 200_000;
/** Kept output, and whatever else lies outside the workspace. */
const OUTSIDE = ["/", "../", "~"];

interface Tree {
  readonly files: string[];
  readonly folders: string[];
  /** Starts of paths that are not listed. */
  readonly open: string[];
}

/** What exists, as the only values that the grammar admits for `read` and `edit`. `entries` are the turn's own. */
export async function grounding(
  place: Place,
  task: string,
  entries: readonly Entry[],
): Promise<Map<string, Narrowing[]>> {
  const { files, folders, open } = await treeOf(place.workspace);
  const starts = [...OUTSIDE, ...open.flatMap(spellings)];
  const calls = entries.flatMap((entry) => (entry.role === "assistant" ? entry.calls : []));
  const present = new Set(files);
  const likely = [...calls.toReversed().map(pathOf), ...pathsIn(task).map(posix.normalize), ...files];
  const free = new Set(files);
  const edits: Narrowing[] = [];
  let chars = 0;
  for (const name of [...new Set(likely.filter((path) => present.has(path)))].slice(0, MAX_FILES)) {
    const text = (await openText(name, place))?.text;
    if (!text || chars + text.length > MAX_CHARS) continue;
    chars += text.length;
    free.delete(name);
    edits.push({ path: { kind: "listed", texts: spellings(name) }, old: { kind: "lines", text } });
  }
  const readable = [".", "./", ...[...files, ...folders, ...folders.map((name) => `${name}/`)].flatMap(spellings)];
  return new Map([
    ["read", [{ path: { kind: "listed", texts: readable, starts } }]],
    ["edit", [...edits, { path: { kind: "listed", texts: [...free].flatMap(spellings), starts } }]],
  ]);
}

function spellings(path: string): string[] {
  return [path, `./${path}`];
}

function pathOf({ args }: ToolCall): string {
  return posix.normalize(String(args.path));
}

/** Shallow folders first. Ignored files count, since the tools reach them. */
async function treeOf(workspace: string): Promise<Tree> {
  const tree: Tree = { files: [], folders: [], open: [] };
  const queue = [""];
  for (const folder of queue) {
    const room = MAX_PATHS - tree.files.length - tree.folders.length;
    const entries = await readdir(join(workspace, folder), { withFileTypes: true }).catch(() => undefined);
    if (!entries || entries.length > room) {
      tree.open.push(folder);
      continue;
    }
    for (const entry of entries) {
      const path = folder + entry.name;
      (entry.isDirectory() ? tree.folders : tree.files).push(path);
      if (entry.isSymbolicLink() || (entry.isDirectory() && SKIPPED_FOLDERS.includes(entry.name)))
        tree.open.push(`${path}/`);
      else if (entry.isDirectory()) queue.push(`${path}/`);
    }
  }
  return tree;
}
