import { rmSync } from "node:fs";
import { killLiveGroups } from "../../workspace/process/process-group.js";
import { cellRunner } from "./cell-runner.js";
import type { Order, Report } from "./protocol.js";

const folder = process.argv[2] as string;
const runOrder = cellRunner(folder);

function report(message: Report): void {
  process.send?.(message, () => {});
}

process.on("message", async (order: Order) => report(await runOrder(order, report)));

// The bench has finished, or was killed.
process.on("disconnect", () => {
  try {
    killLiveGroups();
    rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
  } finally {
    // An exit would wait for the engine's batch in flight.
    process.kill(process.pid, "SIGKILL");
  }
});
