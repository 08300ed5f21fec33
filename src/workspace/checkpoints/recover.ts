import { rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import { osPath } from "../files/raw-names.js";
import { changesBetween, loadTree } from "../snapshots/tree.js";
import type { Checkpoint } from "./checkpoint.js";
import { causeOf } from "./errors.js";
import { rollBack } from "./roll-back.js";
import type { Store } from "./store.js";
import { migrateVersion1 } from "./version-1.js";

/** Takes the store's lock, finishes what an older release or a process that died has left, and then runs `work`. */
export function withRecovered<Result>(store: Store, work: () => Promise<Result>): Promise<Result> {
  return store.locked(async () => {
    await migrateVersion1(store);
    for (const [id, pid] of store.unfinished()) {
      if (pid !== undefined) continue;
      const checkpoint = store.find(id);
      if (checkpoint) await recover(checkpoint, store);
      store.noteEnded(id);
    }
    return work();
  });
}

async function recover(checkpoint: Checkpoint, store: Store): Promise<void> {
  for (const folder of new Set(checkpoint.changes.map(({ path }) => dirname(path))))
    await rm(osPath(join(folder, checkpoint.temporaryName)), { force: true }).catch(() => {});
  const { pending, fallback } = checkpoint.facts;
  if (pending) {
    // The user may have worked on since the crash, so none of this is known to be the command's.
    const entry = await store.snapshot(true).then(
      ({ snapshot }) => ({ changes: changesBetween(loadTree(pending, store.objects), snapshot, store.place.root) }),
      (error: unknown) => ({ gap: causeOf(error) }),
    );
    checkpoint.append({ ...entry, by: "unknown", pending: null });
  }
  if (typeof fallback !== "number") return;
  await rollBack(checkpoint, fallback, store);
  checkpoint.append({ fallback: null });
}
