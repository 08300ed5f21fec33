import { posix } from "node:path";
import { applyPatch, parsePatch, reversePatch, type StructuredPatch } from "diff";
import { messageOf } from "../../core/errors.js";
import { type Files, type Item, itemsOf, itemText, TaskFlaw, under } from "./task.js";

const NO_FILE = "/dev/null";

/** The files that a patch in git's format changes, as they are after it, or with `reverse` as they were before it. */
export function patchedFiles(files: Files, patch: string, { reverse = false } = {}): Item[] {
  const changed = new Map<string, Item>();
  for (const part of partsOf(patch).map((each) => (reverse ? reversePatch(each) : each))) {
    const path = posix.normalize((part.newFileName === NO_FILE ? part.oldFileName : part.newFileName)?.slice(2) ?? "");
    if (/^(\/|\.\.?(\/|$))/.test(path)) throw new TaskFlaw("its patch names no file of the release.");
    const before = changed.get(path) ?? files.get(path);
    const text = applyPatch(itemText(before), part);
    if (text === false) throw new TaskFlaw(`its patch doesn't apply to ${path}.`);
    const [item] = itemsOf("", { [path]: text });
    changed.set(path, part.newFileName === NO_FILE ? { path, kind: "absent" } : (item as Item));
  }
  return [...changed.values()];
}

function partsOf(patch: string): StructuredPatch[] {
  try {
    return parsePatch(patch);
  } catch (error) {
    throw new TaskFlaw(`its patch can't be read (${messageOf(error)}).`);
  }
}

/** The items of a task that starts from `files` with these changes, and whose answer takes them back. */
export function brokenBy(files: Files, changes: readonly Item[]): Item[] {
  const start = new Map([...files, ...changes.map((item) => [item.path, item] as const)]);
  const answer = changes.map(({ path }): Item => files.get(path) ?? { path, kind: "absent" });
  return [...under("files/", start.values()), ...under("solution/", answer)];
}
