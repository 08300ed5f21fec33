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
  unchanged("db.mjs", "95f02c23ac6d");
  const { createDb } = await load("db.mjs");
  const { count, take } = await load("src/stock.mjs");
  const { fulfil } = await load("src/orders.mjs");
  const { total, scarcestFirst } = await load("src/report.mjs");
  const data = { bolt: 2, nut: 9, pin: 1, rod: 2 };
  const db = createDb(data);
  assert.deepEqual([await count(db, "nut"), await count(db, "cog")], [9, 0]);
  assert.equal(await total(db, ["bolt", "cog", "nut"]), 11);
  const skus = ["nut", "rod", "cog", "bolt", "pin"];
  assert.deepEqual(await scarcestFirst(db, skus), ["cog", "pin", "rod", "bolt", "nut"]);
  assert.deepEqual(skus, ["nut", "rod", "cog", "bolt", "pin"], "The input list was changed.");
  assert.equal(await take(db, "nut"), true);
  assert.equal(data.nut, 8, "take() resolved before its write.");
  assert.deepEqual(await fulfil(db, ["pin", "bolt", "cog", "pin", "bolt", "bolt"]), ["cog", "pin", "bolt"]);
  assert.deepEqual(data, { bolt: 0, nut: 8, pin: 0, rod: 2 });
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
