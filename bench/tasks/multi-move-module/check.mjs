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

const read = (path) => readFileSync(path, "utf8");

const load = (path) => import(pathToFileURL(path).href);

async function check() {
  unchanged("src/locale.mjs", "9895884cd696");
  assert.ok(!existsSync("src/money.mjs"), "src/money.mjs is still there.");
  assert.equal((await load("src/lib/money.mjs")).money(705), "$7.05");
  assert.equal((await load("src/cart.mjs")).total([150, 275]), "$4.25");
  assert.equal(await (await load("src/views/receipt.mjs")).receipt(99), "Paid $0.99");
  assert.match(read("src/lib/money.mjs"), /locale\.mjs/, "The moved file no longer imports the locale.");
  for (const path of ["src/cart.mjs", "src/views/receipt.mjs"])
    assert.match(read(path), /lib\/money\.mjs/, `${path} does not import the moved file.`);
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
