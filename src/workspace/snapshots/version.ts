import { lstatSync, readlinkSync, type Stats } from "node:fs";
import { isMissing } from "../files/paths.js";
import { nameOfBytes, osPath } from "../files/raw-names.js";

export interface FileVersion {
  readonly kind: "file";
  readonly mode: number;
  readonly size: number;
  readonly ino: number;
  readonly mtime: number;
  /** The name of its content in the store. A file without one is past the limits, or can't be read. */
  readonly hash?: string;
}

export interface LinkVersion {
  readonly kind: "link";
  readonly target: string;
}

/** Why a snapshot doesn't look inside a folder: it can be built again, it is git's, or it is too large or unreadable. */
export type Skipped = "cache" | "repository" | "unlisted";

export interface FolderVersion {
  readonly kind: "folder";
  readonly mode: number;
  readonly ino: number;
  readonly born: number;
  readonly skipped?: Skipped;
}

/** What is at a path. Null is nothing, or something with no content of its own, such as a socket. */
export type Version = FileVersion | LinkVersion | FolderVersion | null;

export interface Change {
  /** Absolute. */
  readonly path: string;
  readonly before: Version;
  readonly after: Version;
}

export function modeOf(stats: Stats): number {
  return stats.mode & 0o7777;
}

export function statsOf(path: string): Stats | undefined {
  try {
    return lstatSync(osPath(path), { throwIfNoEntry: false });
  } catch (error) {
    if (isMissing(error)) return undefined;
    throw error;
  }
}

/** A file's content is not read. */
export function versionOf(path: string, stats: Stats | undefined): Version {
  if (stats?.isSymbolicLink()) return { kind: "link", target: nameOfBytes(readlinkSync(osPath(path), "buffer")) };
  if (stats?.isDirectory()) return { kind: "folder", mode: modeOf(stats), ino: stats.ino, born: stats.birthtimeMs };
  if (!stats?.isFile()) return null;
  return { kind: "file", mode: modeOf(stats), size: stats.size, ino: stats.ino, mtime: stats.mtimeMs };
}

/** Stays the same through a move. An inode's number alone would not do, since a deleted one is used again at once. */
export function identityOf(version: Version): string | undefined {
  if (version?.kind === "file") return `${version.ino}:${version.size}:${version.mtime}`;
  return version?.kind === "folder" ? `${version.ino}:${version.born}` : undefined;
}

/** Whether the store has all that it takes to make this version again. */
export function isSaved(version: Version): boolean {
  if (version?.kind === "file") return version.hash !== undefined;
  return version?.kind !== "folder" || version.skipped === undefined;
}

/** Modes aside. What is in a folder has versions of its own. */
export function sameContent(a: Version, b: Version): boolean {
  if (a?.kind !== b?.kind) return false;
  if (!isSaved(a) || !isSaved(b)) return identityOf(a) === identityOf(b);
  if (a?.kind === "file") return a.hash === (b as FileVersion).hash;
  return a?.kind !== "link" || a.target === (b as LinkVersion).target;
}

export function sameVersion(a: Version, b: Version): boolean {
  return sameContent(a, b) && permissionsOf(a) === permissionsOf(b);
}

export function permissionsOf(version: Version): number | undefined {
  return version && version.kind !== "link" ? version.mode : undefined;
}

export function withMode(version: Version, mode: number | undefined): Version {
  return version && version.kind !== "link" && mode !== undefined ? { ...version, mode } : version;
}

export function isCache(version: Version): boolean {
  return version?.kind === "folder" && version.skipped === "cache";
}

/** Every test run leaves caches, which change nothing that anyone asked for. */
export function isNewCache({ before, after }: Change): boolean {
  return before === null && isCache(after);
}

/** Lists of changes leave out folders, which show in the paths of their files, unless one is skipped and stands for them. */
export function isAboutFiles(...versions: readonly Version[]): boolean {
  return versions.some(
    (version) => version !== null && (version.kind !== "folder" || (!isSaved(version) && !isCache(version))),
  );
}
