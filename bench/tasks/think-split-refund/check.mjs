import assert from "node:assert/strict";
import { pathToFileURL } from "node:url";
import { isMainThread, parentPort, Worker } from "node:worker_threads";

const load = (path) => import(pathToFileURL(path).href);

async function check() {
  const { split } = await load("split.mjs");
  for (const [total, weights, shares] of [
    [100, [1, 1, 1], [34, 33, 33]],
    [10, [4, 2, 1], [6, 3, 1]],
    [10, [1, 2, 4], [1, 3, 6]],
    [1, [0, 1, 1], [0, 1, 0]],
    [-1, [0, 1, 1], [0, -1, 0]],
    [-100, [1, 1, 1], [-34, -33, -33]],
    [5, [0, 0, 0], [2, 2, 1]],
    [-3, [0, 0], [-2, -1]],
    [0, [3, 1], [0, 0]],
    // Exact ties that floating-point fractions break the wrong way.
    [2, [4, 1, 1], [2, 0, 0]],
    [4, [1, 1, 4], [1, 1, 2]],
    [999999998, [1, 1, 4], [166666667, 166666666, 666666665]],
  ]) {
    const given = [...weights];
    assert.deepEqual(split(total, given), shares, `split(${total}, [${weights}]) should be [${shares}].`);
    assert.deepEqual(given, weights, "The weights were changed.");
  }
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
