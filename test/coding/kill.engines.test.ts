import { spawn } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import fc from "fast-check";
import { expect, test } from "vitest";
import { tempFolder } from "../support/workspace.js";

const RUNNER = new URL("failing-run.mjs", import.meta.url).pathname;
const NAMES = [..."abcdefgh"].map((letter) => `${letter}.txt`);

test("SIGKILL at seeded points of a rollback loses nothing, and a resume finishes it", async () => {
  const [home, cwd] = [tempFolder(), tempFolder(Object.fromEntries(NAMES.map((name) => [name, "old\n"])))];
  const isBack = (name) => readFileSync(join(cwd, name), "utf8") === "old\n";
  const events = [];
  let torn = 0;
  for (const filesBack of [...fc.sample(fc.integer({ min: 1, max: 6 }), { seed: 3, numRuns: 6 }), 1]) {
    const env = { PATH: process.env.PATH, CURB_HOME: home };
    const child = spawn(process.execPath, [RUNNER, cwd, events[0]?.sessionId ?? ""], {
      env,
      stdio: ["ignore", "pipe", "inherit"],
    });
    let refusals = -Infinity;
    for await (const line of createInterface({ input: child.stdout })) {
      const event = JSON.parse(line);
      events.push(event);
      if (event.type === "found") refusals = 0;
      if (event.summary !== "reply refused" || ++refusals !== 2) continue;
      for (const giveUp = Date.now() + 20_000; !isBack(NAMES[filesBack - 1]) && Date.now() < giveUp; );
      child.kill("SIGKILL");
    }
    if (!NAMES.every(isBack)) torn++;
  }
  const found = events.filter(({ type }) => type === "found");
  expect(torn).toBeGreaterThan(0);
  expect(found.map(({ texts }) => texts)).toEqual(found.map(() => NAMES.map(() => "old\n")));
  expect(found.map(({ attempt }) => attempt)).toEqual(found.map((_, index) => index + 1));
  expect(found.length).toBeGreaterThanOrEqual(7);
});
