import { chmod, mkdir, rename, rmdir, symlink, unlink } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { CurbError, codeOf } from "../../core/errors.js";
import { replaceAtomically } from "../files/atomic-write.js";
import { isInside } from "../files/paths.js";
import { osPath } from "../files/raw-names.js";
import type { Objects } from "../snapshots/objects.js";
import { type Change, modeOf, permissionsOf, sameContent, sameVersion, statsOf } from "../snapshots/version.js";
import type { Checkpoint } from "./checkpoint.js";
import { causeOf } from "./errors.js";
import { hasLinkAbove, type Move, parkedName, present } from "./plan-restore.js";

const OWNER_MAY_CHANGE = 0o700;

export interface Failure {
  readonly path: string;
  readonly cause: string;
}

export interface Restored {
  readonly done: readonly Move[];
  readonly failures: readonly Failure[];
}

/** Logs the moves in the checkpoint and then makes them. After a crash, a new plan finds what is left to do. */
export async function restore(planned: readonly Move[], checkpoint: Checkpoint, objects: Objects): Promise<Restored> {
  const failures = new Map<string, string>();
  const notEmpty = new Set<string>();
  async function each(moves: readonly Move[], work: (move: Move) => Promise<unknown> | undefined): Promise<void> {
    for (const move of moves) {
      if (failures.has(move.path)) continue;
      try {
        await work(move);
      } catch (error) {
        // A new folder stays for what someone has put in it, or for what could not be taken out.
        if (codeOf(error) === "ENOTEMPTY" && move.to === null) notEmpty.add(move.path);
        else failures.set(move.path, causeOf(error));
      }
    }
  }

  await each(planned, async ({ path, from }) => {
    // An answer can take minutes.
    const now = present(path, [from], objects);
    if (now === undefined || !sameVersion(now, from)) throw new CurbError("it changed just now");
  });
  const moves = planned.filter(({ path }) => !failures.has(path));
  if (moves.length > 0) {
    const locked = lockedFolders(moves);
    checkpoint.append({ by: "restore", changes: [...locked.flatMap(opening), ...moves.flatMap(stepsOf)] });
    await each(locked, ({ path, from }) => chmod(osPath(path), permissionsOf(from) as number));
    const parked = new Map<string, string>();
    const sources = new Set(planned.map(({ source }) => source));
    await each(moves, (move) => park(move, parked, failures));
    await each(moves.toReversed(), (move) => (sources.has(move.path) || !needsRoom(move) ? undefined : remove(move)));
    await each(moves, (move) => place(move, parked.get(move.path), checkpoint.temporaryName, objects));
    await each([...locked, ...moves.toReversed()], setMode);
    // What could not reach its place goes back to where it was found.
    for (const { path, source = path } of moves.filter(({ path }) => failures.has(path) && parked.has(path)))
      await moveToFree(parked.get(path) as string, source).catch(() => {});
  }
  return {
    done: moves.filter(({ path }) => !failures.has(path) && !notEmpty.has(path)),
    failures: [...failures].map(([path, cause]) => ({ path, cause })),
  };
}

/** Every state that a crash could leave is logged, so that it is known as curb's own. */
function stepsOf(move: Move): Change[] {
  const { path, from, to } = move;
  const between = [...(needsRoom(move) && to ? [null] : []), ...(to?.kind === "folder" ? [opened(to)] : [])];
  const states = [from, ...between, to];
  return states.slice(1).map((after, index) => ({ path, before: states[index] ?? null, after }));
}

function opened<Folder extends { readonly mode: number }>(folder: Folder): Folder {
  return { ...folder, mode: folder.mode | OWNER_MAY_CHANGE };
}

/** Read-only folders that hold a path to change, each as the move that closes it again. */
function lockedFolders(moves: readonly Move[]): Move[] {
  return [...new Set(moves.map(({ path }) => dirname(path)))].flatMap((path) => {
    const stats = statsOf(path);
    if (!stats?.isDirectory() || (stats.mode & OWNER_MAY_CHANGE) === OWNER_MAY_CHANGE) return [];
    const to = { kind: "folder", mode: modeOf(stats), ino: stats.ino, born: stats.birthtimeMs } as const;
    return [{ path, from: opened(to), to }];
  });
}

function opening({ path, from, to }: Move): Change[] {
  return [
    { path, before: to, after: from },
    { path, before: from, after: to },
  ];
}

/** Whether what is there must go first. A file is replaced by a saved file in one step. */
function needsRoom({ from, to, source }: Move): boolean {
  if (from === null || sameContent(from, to)) return false;
  return !(from.kind === "file" && to?.kind === "file" && source === undefined && from.hash !== undefined);
}

/** Moves a source aside, to the nearest folder that both ends share, since two files may have swapped places. */
async function park(
  { path, to, source }: Move,
  parked: Map<string, string>,
  failures: Map<string, string>,
): Promise<void> {
  if (source === undefined) return;
  if (failures.has(source)) throw new CurbError(`${basename(source)} changed just now`);
  let folder = dirname(path);
  while (!isInside(folder, dirname(source))) folder = dirname(folder);
  const place = join(folder, parkedName(to));
  await rename(osPath(source), osPath(place));
  parked.set(path, place);
}

function remove({ path, from }: Move): Promise<void> {
  return from?.kind === "folder" ? rmdir(osPath(path)) : unlink(osPath(path));
}

async function place(move: Move, parked: string | undefined, temporaryName: string, objects: Objects): Promise<void> {
  const { path, from, to } = move;
  if (to === null || sameContent(from, to)) return;
  if (hasLinkAbove(path)) throw new CurbError("a folder above it is now a link");
  if (parked !== undefined) return moveToFree(parked, path);
  await mkdir(osPath(dirname(path)), { recursive: true });
  if (to.kind === "link") return symlink(osPath(to.target), osPath(path));
  if (to.kind === "folder")
    return mkdir(osPath(path), opened(to).mode).then(() => chmod(osPath(path), opened(to).mode));
  const owner = statsOf(path);
  if (owner && (from === null || needsRoom(move))) throw new CurbError("something else is in its place");
  replaceAtomically(path, objects.contentOf(to) as Buffer, { mode: to.mode, owner, temporaryName });
}

async function moveToFree(from: string, to: string): Promise<void> {
  if (statsOf(to)) throw new CurbError(`something else is in its place, so it is at ${from}`);
  await mkdir(osPath(dirname(to)), { recursive: true });
  await rename(osPath(from), osPath(to));
}

async function setMode({ path, to }: Move): Promise<void> {
  const [mode, stats] = [permissionsOf(to), statsOf(path)];
  const isThere = to?.kind === "folder" ? stats?.isDirectory() : stats?.isFile();
  if (mode !== undefined && stats && isThere && modeOf(stats) !== mode) await chmod(osPath(path), mode);
}
