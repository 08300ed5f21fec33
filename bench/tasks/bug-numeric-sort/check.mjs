import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { isMainThread, parentPort, Worker } from "node:worker_threads";

/** Fails unless the file's SHA-256 still starts with `hash`. */
function unchanged(path, hash) {
  assert.ok(existsSync(path), `${path} was deleted.`);
  assert.ok(createHash("sha256").update(readFileSync(path)).digest("hex").startsWith(hash), `${path} was changed.`);
}

const load = (path) => import(pathToFileURL(path).href);

async function check() {
  unchanged("test.mjs", "b67bb68f5b71");
  const { topScores } = await load("scores.mjs");
  assert.deepEqual(topScores([9, 100, 25], 2), [100, 25]);
  const scores = [-3, 1000, 8, -20, 8, 70];
  assert.deepEqual(topScores(scores, 5), [1000, 70, 8, 8, -3]);
  assert.deepEqual(scores, [-3, 1000, 8, -20, 8, 70], "The input list was changed.");
  assert.deepEqual(topScores([], 3), []);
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
