import { setTimeout as sleep } from "node:timers/promises";

/** Time to drop a lock file between SIGTERM and SIGKILL. */
const CLEAN_UP_MS = 200;
const POLL_MS = 1000;

const liveGroups = new Set<number>();

/** False when no process of the group is left. */
function signalGroup(id: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(-id, signal);
  } catch {
    return false;
  }
}

export function killLiveGroups(): void {
  for (const id of liveGroups) signalGroup(id, "SIGKILL");
}

/** Whatever a command leaves running in the background ends when this process does. */
export function endWithProcess(id: number): void {
  if (liveGroups.size === 0) process.on("exit", killLiveGroups);
  liveGroups.add(id);
  // An empty group's id can go to an unrelated process, so it is forgotten at once.
  const poll = setInterval(() => {
    if (signalGroup(id, 0)) return;
    clearInterval(poll);
    liveGroups.delete(id);
    if (liveGroups.size === 0) process.off("exit", killLiveGroups);
  }, POLL_MS).unref();
}

export async function stopGroup(id: number): Promise<void> {
  if (!signalGroup(id, "SIGTERM")) return;
  await sleep(CLEAN_UP_MS);
  signalGroup(id, "SIGKILL");
}
