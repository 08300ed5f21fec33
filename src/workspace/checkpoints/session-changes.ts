import { compareText } from "../../core/text.js";
import { type Ledger, mergeChanges } from "./ledger.js";
import { objectOf, type Version } from "./version.js";

/** Takes a file before a session's first change to it and after its last. Undefined is no file. */
export type Compare<Result> = (path: string, before: Buffer | undefined, after: Buffer | undefined) => Result;

export interface SessionChanges<Result> {
  /** For the first files, in the order of their paths. */
  readonly compared: readonly Result[];
  readonly files: number;
  /** Why some of what its commands did is not known. */
  readonly gap?: string;
}

/** What a session's turns changed, other than those that were undone. One file is in memory at a time. */
export async function sessionChanges<Result>(
  ledger: Ledger,
  session: string,
  maxFiles: number,
  compare: Compare<Result>,
): Promise<SessionChanges<Result>> {
  if (!ledger.exists) return { compared: [], files: 0 };
  return ledger.update(async (turns, store) => {
    const own = turns.filter((turn) => turn.session === session);
    const standing = own.flatMap(({ earlier = [], changes, undoneAt }) => [...earlier, ...(undoneAt ? [] : changes)]);
    const changes = mergeChanges(standing)
      .filter(({ before, after }) => before !== after)
      .sort((a, b) => compareText(a.path, b.path));
    const load = async (version: Version): Promise<Buffer | undefined> =>
      version === null ? undefined : (await store.load([objectOf(version)]))[0];
    const compared: Result[] = [];
    for (const { path, before, after } of changes.slice(0, maxFiles))
      compared.push(compare(path, await load(before), await load(after)));
    return { compared, files: changes.length, gap: own.find(({ gap }) => gap)?.gap };
  });
}
