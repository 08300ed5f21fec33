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
  unchanged("test.mjs", "164967f62801");
  const { addItem, createOrder } = await load("src/order.mjs");
  const [a, b] = [createOrder(7), createOrder(8)];
  addItem(a, { cents: 10001 });
  addItem(b, { cents: 5 });
  addItem(a, { cents: 6 });
  const order = (id, cents, insured) => ({
    id,
    items: cents.map((n) => ({ cents: n })),
    shipping: { method: "post", insured },
  });
  assert.deepEqual([a, b, createOrder(9)], [order(7, [10001, 6], true), order(8, [5], false), order(9, [], false)]);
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
