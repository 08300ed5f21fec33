import { ignoreTest } from "../snapshots/ignored.js";
import { sameVersion } from "../snapshots/version.js";
import type { Checkpoint } from "./checkpoint.js";
import { planRestore } from "./plan-restore.js";
import { restore } from "./restore.js";
import type { Store } from "./store.js";
import { isCurbs, type Trail, trailsOf } from "./trails.js";

/** By absolute path, what a rollback did not take back. */
export interface RolledBack {
  /** Someone else has changed these, or they could not be restored. */
  readonly left: readonly string[];
  /** Files that git ignores and a command changed. One may be a live database, so only a person's undo restores them. */
  readonly ignored: readonly string[];
}

export interface RollBackOptions {
  readonly isWanted?: (path: string) => boolean;
  /** Also takes back what a check did to a file after curb had changed it, as a formatter does. */
  readonly overChecks?: boolean;
}

/** Takes back curb's own changes since a mark. */
export async function rollBack(
  checkpoint: Checkpoint,
  mark: number,
  store: Store,
  { isWanted = () => true, overChecks = false }: RollBackOptions = {},
): Promise<RolledBack> {
  const touched = new Set<string>();
  const changes = checkpoint.changes.slice(mark).filter((change) => {
    if (isCurbs(change)) touched.add(change.path);
    return (isCurbs(change) || (overChecks && touched.has(change.path))) && isWanted(change.path);
  });
  // What a rollback has taken must be able to come back, even if that rollback changed what git ignores.
  const written = new Set(
    checkpoint.changes.flatMap(({ path, by }, at) => (by === "tool" || (by === "restore" && at >= mark) ? path : [])),
  );
  const isIgnored = ignoreTest(store.place.root);
  const [trails, ignored]: [Trail[], string[]] = [[], []];
  for (const trail of trailsOf(changes)) {
    const { path, versions } = trail;
    const isFolder = versions.some((version) => version?.kind === "folder");
    if (written.has(path) || !(await isIgnored(isFolder ? `${path}/` : path))) trails.push(trail);
    else if (!isFolder && !sameVersion(versions[0], versions.at(-1) ?? null)) ignored.push(path);
  }
  const { moves, left } = planRestore(trails, store.objects);
  const { failures } = await restore(moves, checkpoint, store.objects);
  const notWhole = [
    ...left.filter(({ reason }) => reason !== "cache"),
    ...failures,
    ...trails.filter((each) => each.interrupted),
  ];
  return { left: [...new Set(notWhole.map(({ path }) => path))], ignored };
}
