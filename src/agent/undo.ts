import type { Checkpoint } from "../workspace/checkpoints/checkpoint.js";
import { applyUndo, planUndo } from "../workspace/checkpoints/undo.js";
import { displayPath } from "../workspace/files/paths.js";
import { isAboutFiles } from "../workspace/snapshots/version.js";
import type { Workspace } from "../workspace/workspace.js";

export interface Undone {
  readonly restored: readonly string[];
  /** Left as they are: something else has changed them or may have, or they can't be brought back. */
  readonly refused: readonly string[];
  /** Whether commands ran in or since that turn. What they did outside the workspace's files is not undone. */
  readonly ranCommands: boolean;
}

export async function undoLatestTurn({ store, root }: Workspace, session: string): Promise<Undone> {
  const plan = await planUndo(store, { session });
  // A program has no redo, so a repeated call must not reach the turn before.
  const isPassed = ({ header, facts }: Checkpoint): boolean =>
    header.session === session && Boolean(facts.undoneAt) && header.at > (plan?.at ?? 0);
  if (!plan || store.checkpoints().some(isPassed)) return { restored: [], refused: [], ranCommands: false };
  const { done, failures } = await applyUndo(store, plan);
  const namesOf = (items: readonly { readonly path: string }[]): string[] =>
    items.map(({ path }) => displayPath(root, path));
  return {
    restored: namesOf(done.filter(({ from, to }) => isAboutFiles(from, to))),
    refused: namesOf([...plan.left.filter(({ reason }) => reason !== "cache"), ...failures]),
    ranCommands: plan.ranCommands,
  };
}
