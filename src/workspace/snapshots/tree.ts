import { join } from "node:path";
import type { Objects } from "./objects.js";
import {
  type Change,
  type FileVersion,
  type FolderVersion,
  identityOf,
  type LinkVersion,
  sameVersion,
  type Version,
} from "./version.js";

export interface FileNode extends FileVersion {
  hash?: string;
  /** The time of its last change of any kind. It is 0 where that was too recent to tell from a next one. */
  readonly stamp: number;
}

export interface FolderNode extends FolderVersion {
  readonly stamp: number;
  /** Empty for a folder that is skipped. */
  readonly children: ReadonlyMap<string, SnapshotNode>;
}

export type SnapshotNode = FileNode | LinkVersion | FolderNode;

/** The workspace's files at one moment. A later one shares the nodes that have not changed. */
export type Snapshot = FolderNode;

/** The names of the folders that are in the store. */
const stored = new WeakMap<FolderNode, string>();

/** Writes the folders that are not yet in the store, and returns the name of the top one. */
export function storeTree(folder: FolderNode, objects: Objects): string {
  let hash = stored.get(folder);
  if (hash === undefined) {
    const children = Array.from(folder.children, ([name, node]) => [
      name,
      node.kind === "folder" ? storeTree(node, objects) : node,
    ]);
    hash = objects.put(Buffer.from(JSON.stringify({ ...folder, children })));
    stored.set(folder, hash);
  }
  return hash;
}

export function loadTree(hash: string, objects: Objects): FolderNode {
  const record: Omit<FolderNode, "children"> & { children: [string, SnapshotNode | string][] } = JSON.parse(
    objects.get(hash).toString(),
  );
  const children = new Map(
    record.children.map(([name, node]) => [name, typeof node === "string" ? loadTree(node, objects) : node]),
  );
  const folder = { ...record, children };
  stored.set(folder, hash);
  return folder;
}

/** Every object that a stored tree needs. */
export function* objectsOf(folder: FolderNode): Generator<string> {
  yield stored.get(folder) as string;
  for (const node of folder.children.values()) {
    if (node.kind === "folder") yield* objectsOf(node);
    else if (node.kind === "file" && node.hash) yield node.hash;
  }
}

/** The folders that a snapshot doesn't look into, by absolute path. */
export function* skippedFolders(folder: FolderNode, path: string): Generator<[string, FolderNode]> {
  if (folder.skipped) yield [path, folder];
  for (const [name, node] of folder.children) if (node.kind === "folder") yield* skippedFolders(node, join(path, name));
}

/** Parents come before what is in them. The time taken follows the number of changes, not of files. */
export function changesBetween(before: Snapshot, after: Snapshot, root: string): Change[] {
  const changes: Change[] = [];
  function compare(path: string, old: SnapshotNode | undefined, now: SnapshotNode | undefined): void {
    if (old === now) return;
    const change = { path, before: versionOfNode(old), after: versionOfNode(now) };
    if (!sameVersion(change.before, change.after)) changes.push(change);
    const [was, is] = [old, now].map((node) => (node?.kind === "folder" ? node : undefined));
    // The content of a folder that only one side has looked into is neither new nor gone.
    if (was && is && (was.skipped || is.skipped) && identityOf(was) === identityOf(is)) return;
    for (const name of new Set([...(was?.children.keys() ?? []), ...(is?.children.keys() ?? [])])) {
      const [first, second] = [was?.children.get(name), is?.children.get(name)];
      if (first !== second) compare(join(path, name), first, second);
    }
  }
  compare(root, before, after);
  return changes;
}

function versionOfNode(node: SnapshotNode | undefined): Version {
  if (!node || node.kind === "link") return node ?? null;
  if (node.kind === "file")
    return { kind: "file", mode: node.mode, size: node.size, ino: node.ino, mtime: node.mtime, hash: node.hash };
  return { kind: "folder", mode: node.mode, ino: node.ino, born: node.born, skipped: node.skipped };
}
