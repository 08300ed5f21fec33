// A process for a test to kill. It freezes at the first progress of the phase that its last argument names.
import { writeSync } from "node:fs";
import { resolveWeights } from "../../src/weights/resolve.js";

const [model, cacheDir = "", phase] = process.argv.slice(2);
await resolveWeights({
  model,
  cacheDir,
  defaultModels: [],
  memory: async () => ({ ram: 0 }),
  emit(event) {
    if (event.type !== "weights_progress" || event.phase !== phase) return;
    writeSync(1, "working\n");
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 60_000);
  },
});
