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
  unchanged("test.mjs", "035cb27045eb");
  const { createCache } = await load("cache.mjs");
  const tick = () => new Promise((resolve) => setTimeout(resolve, 2));
  function setup() {
    const fetches = [];
    const cache = createCache((key) => new Promise((resolve, reject) => fetches.push({ key, resolve, reject })));
    const get = (key) => Promise.resolve(cache.get(key)).catch((error) => error.message);
    return { cache, fetches, get };
  }
  for (const value of ["text", 0, undefined]) {
    const { fetches, get } = setup();
    const results = [get("x"), get("x"), get("y")];
    await tick();
    assert.deepEqual(
      fetches.map((f) => f.key),
      ["x", "y"],
      "Overlapping calls must share one fetch for each key.",
    );
    fetches[0].resolve(value);
    fetches[1].reject(new Error("down"));
    assert.deepEqual(await Promise.all(results), [value, value, "down"]);
    const again = [get("x"), get("y")];
    await tick();
    assert.deepEqual(
      fetches.map((f) => f.key),
      ["x", "y", "y"],
      "Every value must be cached, and no failure.",
    );
    fetches[2].resolve("up");
    assert.deepEqual(await Promise.all(again), [value, "up"]);
  }
  for (const fails of [false, true])
    for (const oldEndsFirst of [false, true]) {
      const { cache, fetches, get } = setup();
      const old = get("x");
      await tick();
      cache.forget("x");
      const fresh = get("x");
      await tick();
      assert.equal(fetches.length, 2, "forget() must lead to a new fetch.");
      if (!oldEndsFirst) fetches[1].resolve("new");
      await tick();
      if (fails) fetches[0].reject(new Error("old"));
      else fetches[0].resolve("old");
      await tick();
      const later = get("x");
      await tick();
      assert.equal(fetches.length, 2, "A forgotten fetch removed the newer one.");
      fetches[1].resolve("new");
      assert.deepEqual(await Promise.all([old, fresh, later]), ["old", "new", "new"]);
      cache.forget("x");
      get("x");
      await tick();
      assert.equal(fetches.length, 3, "forget() must drop a cached value.");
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
