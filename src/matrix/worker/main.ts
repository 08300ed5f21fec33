import { rmSync } from "node:fs";
import { messageOf } from "../../core/errors.js";
import { killLiveGroups } from "../../workspace/process/process-group.js";
import { runAgentCell } from "./agent-cell.js";
import { ModelKeeper } from "./model-keeper.js";
import { runOutsideCell } from "./outside-cell.js";
import type { Order, Outcome, Report } from "./protocol.js";

const folder = process.argv[2] as string;
const models = new ModelKeeper(folder);

function report(message: Report): void {
  process.send?.(message, () => {});
}

process.on("message", async (order: Order) => {
  process.env.PATH = order.path;
  const work = order.outside ? runOutsideCell(order, order.outside, report) : runAgentCell(order, models, report);
  const outcome = await work.catch((error: unknown): Outcome => ({ type: "not_started", error: messageOf(error) }));
  killLiveGroups();
  report(outcome);
});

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
