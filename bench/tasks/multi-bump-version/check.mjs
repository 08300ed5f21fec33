import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { isMainThread, parentPort, Worker } from "node:worker_threads";

const read = (path) => readFileSync(path, "utf8");

const load = (path) => import(pathToFileURL(path).href);

async function check() {
  assert.deepEqual(JSON.parse(read("package.json")), { name: "lantern", version: "1.5.0", type: "module" });
  assert.deepEqual({ ...(await load("version.js")) }, { NAME: "lantern", VERSION: "1.5.0" });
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
