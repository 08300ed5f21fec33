import { listed } from "../../core/text.js";
import { displayPath, isInside } from "../files/paths.js";
import { changesBetween, type Snapshot, skippedFolders } from "../snapshots/tree.js";
import {
  type Change,
  identityOf,
  isCache,
  isNewCache,
  isSaved,
  sameContent,
  sameVersion,
  type Version,
} from "../snapshots/version.js";
import type { Author, Checkpoint } from "./checkpoint.js";
import { present } from "./plan-restore.js";
import type { Store } from "./store.js";

/** A stretch of time, such as a command's, whose changes are found by comparing the files before and after it. */
export class Watch {
  private constructor(
    readonly by: Author,
    private readonly before: Snapshot,
    /** The files that the turn has written and a snapshot doesn't hold, as they were before. */
    private readonly followed: ReadonlyMap<string, Version>,
  ) {}

  static async begin(by: Author, checkpoint: Checkpoint, store: Store, target?: string): Promise<Watch> {
    const { root } = store.place;
    const { hash, snapshot } = await store.snapshot();
    const skipped = [...skippedFolders(snapshot, root)];
    const unlisted = skipped.flatMap(([path, folder]) =>
      folder.skipped === "unlisted" ? displayPath(root, path) : [],
    );
    const gap = by === "command" && unlisted.length > 0 ? `it can't list what is in ${listed(unlisted)}` : undefined;
    checkpoint.append({ pending: hash, ...(gap && { gap }) });

    const written = checkpoint.changes.flatMap(({ path, by, after }) =>
      by === "tool" && after?.kind === "file" ? path : [],
    );
    const isHidden = (path: string): boolean =>
      !isInside(root, path) || skipped.some(([folder]) => isInside(folder, path));
    const followed = [...new Set([...written, target ?? root])].filter(isHidden);
    return new Watch(by, snapshot, new Map(followed.map((path) => [path, present(path, [], store.objects) ?? null])));
  }

  async end(checkpoint: Checkpoint, store: Store): Promise<void> {
    const { snapshot } = await store.snapshot(true);
    const others = [...this.followed].map(([path, before]) => ({
      path,
      before,
      after: present(path, [], store.objects) ?? before,
    }));
    const changes = [
      ...changesBetween(this.before, snapshot, store.place.root),
      ...others.filter(({ before, after }) => !sameVersion(before, after)),
    ];
    const isNoise = (change: Change): boolean => this.by === "unknown" && isNewCache(change);
    checkpoint.append({ by: this.by, changes: changes.filter((change) => !isNoise(change)), pending: null });
  }
}

/** The changes that took away something which was not saved, can't be built again, and has not merely moved. */
export function destroyedBy(changes: readonly Change[]): Change[] {
  const arrived = new Set(changes.map(({ after }) => identityOf(after)));
  return changes.filter(
    ({ before, after }) =>
      !isSaved(before) && !isCache(before) && !sameContent(before, after) && !arrived.has(identityOf(before)),
  );
}
