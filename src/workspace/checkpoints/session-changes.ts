import { isAboutFiles, isSaved } from "../snapshots/version.js";
import { withRecovered } from "./recover.js";
import type { Store } from "./store.js";
import { isCurbs, netChanges } from "./trails.js";

/** Takes a file before a session's first change to it and after its last. Undefined is no file. */
export type Compare<Result> = (path: string, before: Buffer | undefined, after: Buffer | undefined) => Result;

export interface SessionChanges<Result> {
  /** For the first files, in the order of their paths. */
  readonly compared: readonly Result[];
  /** The paths that changed and whose content was not saved. */
  readonly unsaved: readonly string[];
  readonly files: number;
  /** Why some of what its commands did is not known. */
  readonly gap?: string;
}

/** What a session's turns changed and is not undone. One file is in memory at a time. */
export async function sessionChanges<Result>(
  store: Store,
  session: string,
  maxFiles: number,
  compare: Compare<Result>,
): Promise<SessionChanges<Result>> {
  if (!store.exists) return { compared: [], unsaved: [], files: 0 };
  return withRecovered(store, async () => {
    const turns = store.checkpoints().filter(({ header }) => header.session === session);
    const standing = turns.flatMap(({ changes }) => netChanges(changes.filter(isCurbs)));
    const changes = netChanges(standing).filter(({ before, after }) => isAboutFiles(before, after));
    const saved = changes.filter(({ before, after }) => isSaved(before) && isSaved(after));
    const { objects } = store;
    return {
      compared: saved
        .slice(0, maxFiles)
        .map(({ path, before, after }) => compare(path, objects.contentOf(before), objects.contentOf(after))),
      unsaved: changes.flatMap(({ path, before, after }) => (isSaved(before) && isSaved(after) ? [] : path)),
      files: changes.length,
      gap: turns.find(({ facts }) => facts.gap)?.facts.gap,
    };
  });
}
