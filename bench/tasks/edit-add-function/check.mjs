import assert from "node:assert/strict";
import { pathToFileURL } from "node:url";
import { isMainThread, parentPort, Worker } from "node:worker_threads";

const load = (path) => import(pathToFileURL(path).href);

async function check() {
  const { clamp, lerp } = await load("math.mjs");
  assert.deepEqual(
    [clamp(5, 1, 9), clamp(-7, -2, 9), clamp(12, 1, 9), clamp(0.5, 0, 1), clamp(3, 4, 4)],
    [5, -2, 9, 0.5, 4],
  );
  assert.equal(lerp(10, 20, 0.25), 12.5);
}

// The workspace's code runs in a worker, so that it fails the check if it loops or exits early.
if (isMainThread) {
  const fail = (reason) => {
    console.log(reason);
    process.exit(1);
  };
  setTimeout(fail, 10_000, "The code did not finish in 10 s.");
  new Worker(new URL(import.meta.url), { resourceLimits: { maxOldGenerationSizeMb: 256 } })
    .on("message", () => process.exit(0))
    .on("error", (error) => fail(error?.message ?? error))
    .on("exit", () => fail("The code exited early, or left a promise unsettled."));
} else {
  await check();
  parentPort.postMessage("solved");
}
