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
  unchanged("test.mjs", "e26debf7b3d7");
  const { evaluate } = await load("calc.mjs");
  for (const [text, value] of [
    ["2 * (3 + 4)", 14],
    ["10 - 3 - 2", 5],
    ["9-4+1", 6],
    ["64/4/2*3", 24],
    ["2^3^2", 512],
    ["-3^2", -9],
    ["(-3)^2", 9],
    ["2^-2*8", 2],
    ["2^-1^2", 0.5],
    ["--5", 5],
    ["4*-1.5--1", -5],
  ])
    assert.equal(evaluate(text), value, `${text} should be ${value}.`);
  for (const text of ["", "1+", "(1+2", "1+2)", "3 4", "2*x", "()", "*"])
    assert.throws(() => evaluate(text), `"${text}" should throw.`);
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
