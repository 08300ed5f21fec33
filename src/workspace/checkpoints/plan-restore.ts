import { realpathSync } from "node:fs";
import { basename, dirname, join, parse } from "node:path";
import { digestOf } from "../../core/text.js";
import { nameOfBytes, osPath } from "../files/raw-names.js";
import type { Objects } from "../snapshots/objects.js";
import {
  type FolderVersion,
  identityOf,
  isCache,
  isSaved,
  sameContent,
  sameVersion,
  statsOf,
  type Version,
} from "../snapshots/version.js";
import { goalOf, passedThrough, type Trail } from "./trails.js";

export interface Move {
  readonly path: string;
  readonly from: Version;
  readonly to: Version;
  /** Where `to` is now, for something that is moved back and not written from the store. */
  readonly source?: string;
}

/**
 * Why a path doesn't get its old version back.
 * - `changed`: someone else has changed it since.
 * - `unsure`: the change may be the user's.
 * - `lost`: the old version was not saved, and is nowhere to be found.
 * - `blocked`: the old version was saved, but the one in its place was not.
 * - `unsaved`: it is new, and stays because it could not be brought back.
 * - `copy`: it is new, and stays because it may hold what is left of a lost file.
 * - `cache`: it can be built again.
 */
export type Reason = "changed" | "unsure" | "lost" | "blocked" | "unsaved" | "copy" | "cache";

export interface Left {
  readonly path: string;
  readonly reason: Reason;
}

export interface RestorePlan {
  readonly moves: readonly Move[];
  readonly left: readonly Left[];
}

/** What it takes to bring each path back to the start of its trail. Nothing is changed yet. */
export function planRestore(trails: readonly Trail[], objects: Objects): RestorePlan {
  const left: Left[] = [];
  let moves: Move[] = [];
  for (const trail of trails) {
    const { path } = trail;
    if (trail.versions.every((version) => sameVersion(version, trail.versions[0]))) continue;
    const from = present(path, trail.versions, objects);
    if (from === undefined || !passedThrough(trail, from)) {
      const isBack = sameVersion(trail.versions[0], trail.versions.at(-1) ?? null);
      if (!isBack) left.push({ path, reason: "changed" });
      continue;
    }
    const to = goalOf(trail, from);
    if (!sameVersion(from, to)) moves.push({ path, from, to });
  }
  const lost: Move[] = [];
  // A move that is given up may have been the source or the destination of another.
  for (let count = -1; count !== moves.length; ) {
    count = moves.length;
    moves = withSources(moves);
    const sources = new Set(moves.map(({ source }) => source));
    moves = moves.filter((move) => {
      const reason = obstacleTo(move, sources.has(move.path)) ?? (mayBeCopy(move, lost) ? "copy" : undefined);
      if (reason === "lost") lost.push(move);
      if (reason) left.push({ path: move.path, reason });
      return !reason;
    });
  }
  return { moves, left };
}

/** What is at a path, as a snapshot would have it. Undefined where that can't be found out. */
export function present(path: string, known: readonly Version[], objects: Objects): Version | undefined {
  try {
    const version = hasLinkAbove(path) ? null : objects.look(path);
    if (version?.kind !== "folder") return version;
    const skipped = known.find((each) => !isSaved(each) && identityOf(each) === identityOf(version));
    return { ...version, skipped: (skipped as FolderVersion | undefined)?.skipped };
  } catch {
    return undefined;
  }
}

/** Whether writing to a path would reach some other place. */
export function hasLinkAbove(path: string): boolean {
  const folder = dirname(path);
  const stats = statsOf(folder);
  if (!stats) return hasLinkAbove(folder);
  return stats.isSymbolicLink() || nameOfBytes(realpathSync.native(osPath(folder), "buffer")) !== folder;
}

/** A version waits under this name in the middle of being moved, so it is found again after a crash. */
export function parkedName(version: Version): string {
  return `.curb-${digestOf(identityOf(version) ?? "").slice(0, 16)}.moving`;
}

function withSources(moves: readonly Move[]): Move[] {
  const leaving = moves.filter(({ from, to }) => identityOf(from) && !sameContent(from, to));
  const byIdentity = new Map(leaving.map((move) => [identityOf(move.from), move]));
  return moves.map(({ path, from, to }) => {
    if (sameContent(from, to)) return { path, from, to };
    const found = byIdentity.get(identityOf(to));
    if (found && !(isSaved(to) && isSaved(found.from))) {
      byIdentity.delete(identityOf(to));
      return { path, from, to, source: found.path };
    }
    return { path, from, to, source: isSaved(to) ? undefined : parkedAbove(path, parkedName(to)) };
  });
}

function parkedAbove(path: string, name: string): string | undefined {
  const folder = dirname(path);
  if (folder === path) return undefined;
  return statsOf(join(folder, name)) ? join(folder, name) : parkedAbove(folder, name);
}

function obstacleTo({ from, to, source }: Move, isSource: boolean): Reason | undefined {
  if (sameContent(from, to)) return undefined;
  if (!isSaved(to) && source === undefined) return isCache(to) ? "cache" : "lost";
  if (isSaved(from) || isSource) return undefined;
  if (to !== null) return "blocked";
  return isCache(from) ? "cache" : "unsaved";
}

/** As after `cp big other; rm big`, or `gzip big`. */
function mayBeCopy({ path, from, to }: Move, lost: readonly Move[]): boolean {
  if (to !== null || from?.kind !== "file") return false;
  return lost.some(
    (each) =>
      each.to?.kind === "file" &&
      (each.to.size === from.size || basename(path).startsWith(`${parse(each.path).name}.`)),
  );
}
