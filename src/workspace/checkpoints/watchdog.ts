import { spawn } from "node:child_process";
import type { Socket } from "node:net";
import { fileURLToPath } from "node:url";
import type { StorePlace } from "./store.js";

const RECOVERY = fileURLToPath(new URL("../../../dist/workspace/checkpoints/main.js", import.meta.url));

/**
 * Starts a process that recovers the workspace as soon as this one dies, and returns what calls it off. It waits for
 * the end of its input, which comes however this process ends. Should it fail, the next curb there recovers.
 */
export function startWatchdog(place: StorePlace): () => void {
  const script = 'read -r line || exec "$@"';
  const child = spawn("/bin/sh", ["-c", script, "sh", process.execPath, RECOVERY, JSON.stringify(place)], {
    cwd: "/",
    env: {},
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
  });
  child.on("error", () => {}).unref();
  (child.stdin as Socket | null)?.on("error", () => {}).unref();
  return () => child.stdin?.end("\n");
}
