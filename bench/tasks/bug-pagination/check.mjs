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
  unchanged("test.mjs", "43a48e239405");
  const { paginate } = await load("src/page.mjs");
  const { pageCount } = await load("src/count.mjs");
  assert.deepEqual(
    [0, 1, 3, 4, 9].map((n) => pageCount(n, 3)),
    [1, 1, 1, 2, 3],
  );
  const items = [..."abcdefg"];
  assert.deepEqual(paginate(items, 2, 3), { items: ["d", "e", "f"], page: 2, pages: 3 });
  assert.deepEqual(paginate(items, 9, 3), { items: ["g"], page: 3, pages: 3 });
  assert.deepEqual(paginate(items, -1, 7), { items: [..."abcdefg"], page: 1, pages: 1 });
  assert.deepEqual(paginate([], 2, 5), { items: [], page: 1, pages: 1 });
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
