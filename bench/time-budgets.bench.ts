/** Usage: npx tsx bench/time-budgets.bench.ts [MODEL]. The time from a thought's first token to its action's. */

import { secondsOf } from "../src/thinking/setting.js";
import { report } from "./report.js";
import { modelThrough, openEngine, request, task } from "./trained-model.js";

// Hard enough that the model doesn't stop thinking by itself.
const PUZZLE = task("How many ways can a 4 by 7 board be tiled with dominoes? Derive the recurrence, then check it.");

const engine = await openEngine();
for (const time of ["5s", "10s", "20s", "2m"] as const) {
  // A new model each time, which has measured no speed yet.
  const model = await modelThrough(engine);
  const firstSeen = new Map<string, number>();
  for await (const { type } of model.step(request([PUZZLE], time))) {
    if (!firstSeen.has(type)) firstSeen.set(type, performance.now());
    if (type === "action_delta") break;
  }
  const ms = (firstSeen.get("action_delta") ?? Number.NaN) - (firstSeen.get("thought_delta") ?? Number.NaN);
  report(`the thought and its hand-off / ${time}`, ms / 1000 / secondsOf(time), "0.75 to 1.25");
}
await engine.dispose();
