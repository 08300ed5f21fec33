import { CurbError } from "../../core/errors.js";
import { isCache, isSaved, sameContent } from "../snapshots/version.js";
import type { Checkpoint } from "./checkpoint.js";
import { currentCommit } from "./commit.js";
import { type Left, type Move, planRestore, type RestorePlan } from "./plan-restore.js";
import { withRecovered } from "./recover.js";
import { type Restored, restore } from "./restore.js";
import type { Store } from "./store.js";
import { isCurbs, trailsOf } from "./trails.js";

export interface UndoOptions {
  readonly redo?: boolean;
  /** Also takes back the changes that may be the user's. */
  readonly all?: boolean;
  /** Looks only at this session's turns. */
  readonly session?: string;
}

export interface UndoPlan extends RestorePlan {
  readonly id: string;
  /** When the turn began. */
  readonly at: number;
  readonly redo: boolean;
  /** Paths that go back only to a version of the user's, from the middle of the turn. */
  readonly partly: readonly string[];
  /** Why some of what the turn's commands did is not known. */
  readonly gap?: string;
  /** The repository's commit, where that is another than when the turn began. */
  readonly commit?: string;
  /** Whether commands ran in that turn or a later one. */
  readonly ranCommands: boolean;
}

/** For the latest turn that has something to take back or to name, or for the turn that was undone last. */
export async function planUndo(store: Store, options: UndoOptions = {}): Promise<UndoPlan | undefined> {
  if (!store.exists) return undefined;
  const { redo = false, session } = options;
  return withRecovered(store, async () => {
    const turns = store.checkpoints().filter(({ header }) => session === undefined || header.session === session);
    for (const turn of candidates(turns, options)) {
      const plan = redo ? planRedo(turn, store) : planTurn(turn, store, options.all);
      const { gap, committed, undoneAt } = turn.facts;
      const names = plan.left.length > 0 || (!redo && (gap !== undefined || committed));
      if (plan.moves.length === 0 && (!names || (undoneAt && !redo))) continue;
      requireQuiet(store, turn);
      const commit = await currentCommit(store.place.root);
      return {
        ...plan,
        id: turn.id,
        at: turn.header.at,
        redo,
        gap: redo ? undefined : gap,
        commit: redo || commit === turn.header.commit || turn.header.commit === "unknown" ? undefined : commit,
        ranCommands: turns.slice(turns.indexOf(turn)).some(({ facts }) => facts.ranCommands),
      };
    }
    if (!redo) requireQuiet(store);
    return undefined;
  });
}

/** What it replaces is in the store already, which is what makes a redo possible. */
export function applyUndo(store: Store, { id, redo, moves }: UndoPlan): Promise<Restored> {
  return withRecovered(store, async () => {
    const turn = store.find(id);
    if (!turn) throw new CurbError("That turn's checkpoint is gone.");
    requireQuiet(store, turn);
    store.noteRunning(turn);
    try {
      if (!redo) turn.append({ undoneFrom: turn.facts.undoneFrom ?? turn.mark });
      const restored = await restore(moves, turn, store.objects);
      // After a failure the turn stays where it is, so that the rest can be tried again.
      if (restored.failures.length === 0)
        turn.append(redo ? { undoneAt: null, undoneFrom: null } : { undoneAt: Date.now() });
      return restored;
    } finally {
      store.noteEnded(id);
    }
  });
}

/** Whether some of what the turn took stays taken, through no choice of the user's. */
export function isIncomplete({ left, gap }: UndoPlan, { failures }: Restored): boolean {
  return (
    failures.length > 0 || gap !== undefined || left.some(({ reason }) => reason === "lost" || reason === "blocked")
  );
}

/** In the order in which they are tried. `all` can finish the undo that has just listed what it left. */
function candidates(turns: readonly Checkpoint[], { redo, all }: UndoOptions): Checkpoint[] {
  const undone = turns
    .filter(({ facts }) => typeof facts.undoneFrom === "number")
    .sort((a, b) => (b.facts.undoneAt ?? Infinity) - (a.facts.undoneAt ?? Infinity));
  return redo ? undone : turns.filter((turn) => !turn.facts.undoneAt || (all && turn === undone[0])).reverse();
}

type Planned = RestorePlan & Pick<UndoPlan, "partly">;

function planRedo(turn: Checkpoint, { objects }: Store): Planned {
  return { ...planRestore(trailsOf(turn.changes.slice(turn.facts.undoneFrom ?? turn.mark)), objects), partly: [] };
}

function planTurn({ changes }: Checkpoint, { objects }: Store, all: boolean = false): Planned {
  const [ownTrails, allTrails] = [trailsOf(changes.filter(isCurbs)), trailsOf(changes)];
  const partlyOf = (trails: typeof allTrails): string[] =>
    trails.flatMap((each) => (each.interrupted ? each.path : []));
  const whole = planRestore(allTrails, objects);
  if (all || changes.every(isCurbs)) return { ...whole, partly: partlyOf(allTrails) };

  const { moves, left } = planRestore(ownTrails, objects);
  const goals = new Map(moves.map(({ path, to }) => [path, to]));
  const isUnsure = ({ path, from, to }: Move): boolean =>
    goals.has(path) ? !sameContent(goals.get(path) ?? null, to) : !(isCache(from) && !isSaved(from) && to === null);
  const reasons = new Map<string, Left["reason"]>([
    ...[...left, ...whole.left].map(({ path, reason }) => [path, reason] as const),
    ...whole.moves.filter(isUnsure).map(({ path }) => [path, "unsure"] as const),
  ]);
  return { moves, left: [...reasons].map(([path, reason]) => ({ path, reason })), partly: partlyOf(ownTrails) };
}

/** An undo in the middle of another curb's command would be taken for that command's doing. */
function requireQuiet(store: Store, turn?: Checkpoint): void {
  for (const [id, pid] of store.unfinished()) {
    const work =
      id === turn?.id ? "is still at work on that turn" : store.find(id)?.facts.pending && "is running a command here";
    if (work)
      throw new CurbError(`Nothing was changed: another curb, process ${pid}, ${work}. Wait for it, or stop it.`);
  }
}
