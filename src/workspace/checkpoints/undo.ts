import { lstat, rm, rmdir } from "node:fs/promises";
import { dirname } from "node:path";
import { messageOf } from "../../core/errors.js";
import { compareText } from "../../core/text.js";
import { isInside } from "../files/paths.js";
import { addChanges, type Checkpoint, type Ledger } from "./ledger.js";
import { changesBetween, takeSnapshot } from "./snapshot.js";
import type { Store } from "./store.js";
import { look, objectOf, putBack, type Version } from "./version.js";

/** How many files are held in memory at once. */
const BATCH = 16;
/** A file system's clock may lag the system's by a tick. */
const CLOCK_SLACK_MS = 20;

export interface Move {
  readonly path: string;
  readonly from: Version;
  readonly to: Version;
}

export interface Plan {
  readonly turn: Pick<Checkpoint, "id" | "at" | "gap">;
  readonly redo: boolean;
  readonly moves: readonly Move[];
  /** Files that something else has changed since, which are left alone. */
  readonly changedSince: readonly string[];
}

export interface Failure {
  readonly path: string;
  readonly cause: string;
}

/** For the latest turn that still has something to take back, or for the turn that was undone last. With `session`, among its turns. */
export async function planUndo(ledger: Ledger, redo: boolean, session?: string): Promise<Plan | undefined> {
  if (!ledger.exists) return undefined;
  return ledger.update(async (turns, store) => {
    const candidates = turns
      .filter((turn) => session === undefined || turn.session === session)
      .filter(({ undoneAt }) => redo === (undoneAt !== undefined))
      .sort((a, b) => (a.undoneAt ?? 0) - (b.undoneAt ?? 0));
    for (const turn of candidates.reverse()) {
      const plan = await planFor(turn, redo, await crashChanges(turn, store, ledger));
      if (plan.moves.length + plan.changedSince.length > 0 || (turn.gap && !redo)) return plan;
    }
    return undefined;
  });
}

/** What it replaces is in the store already, which is what makes a redo possible. */
export function applyUndo(ledger: Ledger, { turn: { id, at }, redo, moves }: Plan): Promise<Failure[]> {
  return ledger.update(async (turns, store) => {
    const failures: Failure[] = [];
    const attempt = async ({ path, from }: Move, work: () => Promise<void>): Promise<void> => {
      try {
        // An answer can take minutes.
        if ((await look(path))?.version !== from) throw new Error("it changed just now");
        await work();
      } catch (error) {
        failures.push({ path, cause: messageOf(error) });
      }
    };
    // First, since a file may stand where a folder has to go.
    for (const move of moves.filter(({ to }) => to === null)) {
      await attempt(move, () => rm(move.path).then(() => removeNewFolders(dirname(move.path), at, store.workspace)));
    }
    const restored = moves.filter((move): move is Move & { to: string } => move.to !== null);
    for (let start = 0; start < restored.length; start += BATCH) {
      const batch = restored.slice(start, start + BATCH);
      const contents = await store.load(batch.map(({ to }) => objectOf(to)));
      for (const [index, move] of batch.entries()) {
        await attempt(move, () => putBack(move.path, move.to, contents[index] as Buffer));
      }
    }
    const turn = turns.find((each) => each.id === id);
    if (turn?.pending) {
      addChanges(
        turn,
        moves.map(({ path, from, to }) => ({ path, before: to, after: from })),
      );
      turn.pending = undefined;
    }
    // After a failure the turn stays where it is, so that the rest can be tried again.
    if (turn && failures.length === 0) turn.undoneAt = redo ? undefined : Date.now();
    return failures;
  });
}

export function describeGap(gap: string): string {
  return `Only the file tools are covered, not commands: ${gap}.`;
}

/** A command whose end curb never saw is taken to have made every change since. */
async function crashChanges(turn: Checkpoint, store: Store, { place }: Ledger): Promise<Checkpoint["changes"]> {
  if (!turn.pending) return turn.changes;
  const settled = { ...turn };
  addChanges(settled, await changesBetween(store, turn.pending, await takeSnapshot(store, place.state)));
  return settled.changes;
}

async function planFor(turn: Checkpoint, redo: boolean, changes: Checkpoint["changes"]): Promise<Plan> {
  const [moves, changedSince]: [Move[], string[]] = [[], []];
  for (const { path, before, after } of changes.toSorted((a, b) => compareText(a.path, b.path))) {
    const [from, to] = redo ? [before, after] : [after, before];
    const now = from === to ? to : (await look(path))?.version;
    if (now === to) continue;
    if (now === from) moves.push({ path, from, to });
    else changedSince.push(path);
  }
  return { turn, redo, moves, changedSince };
}

/** git knows no folders, so an empty one goes only if it was made after the turn began. */
async function removeNewFolders(folder: string, since: number, workspace: string): Promise<void> {
  if (isInside(folder, workspace) || (await lstat(folder)).birthtimeMs < since - CLOCK_SLACK_MS) return;
  await rmdir(folder).then(
    () => removeNewFolders(dirname(folder), since, workspace),
    () => {},
  );
}
