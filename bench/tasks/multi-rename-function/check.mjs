import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { isMainThread, parentPort, Worker } from "node:worker_threads";

const read = (path) => readFileSync(path, "utf8");

const load = (path) => import(pathToFileURL(path).href);

async function check() {
  for (const path of ["README.md", "src/users.mjs", "src/auth.mjs", "src/team.mjs"])
    assert.doesNotMatch(read(path), /\bgetUser\b/, `${path} still has the old name.`);
  assert.match(read("README.md"), /findUser\(id\).*getUserRole\(id\)/s, "The README must name both functions.");
  const users = await load("src/users.mjs");
  const { exists, isAdmin } = await load("src/auth.mjs");
  const { members } = await load("src/team.mjs");
  assert.deepEqual(Object.keys(users), ["findUser", "getUserRole"]);
  assert.deepEqual([users.findUser(2), users.getUserRole(2)], [{ id: 2, role: "guest" }, "guest"]);
  assert.deepEqual([exists(1), exists(3), isAdmin(1), isAdmin(2)], [true, false, true, false]);
  assert.deepEqual(
    members([2, 1]).map((user) => user.role),
    ["guest", "admin"],
  );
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
