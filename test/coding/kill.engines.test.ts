import { spawnSync } from "node:child_process";
import fc from "fast-check";
import { expect, test } from "vitest";
import { tempFolder } from "../support/workspace.js";

const RUNNER = new URL("failing-run.mjs", import.meta.url).pathname;
const NAMES = [..."abcdefgh"].map((letter) => `${letter}.txt`);

test("SIGKILL at seeded points of a rollback loses nothing, and a resume finishes it", () => {
  const [home, cwd] = [tempFolder(), tempFolder(Object.fromEntries(NAMES.map((name) => [name, "old\n"])))];
  const env = { PATH: process.env.PATH, CURB_HOME: home };
  const events = [];
  const points = [...fc.sample(fc.integer({ min: 1, max: 7 }), { seed: 3, numRuns: 4 }), 1];
  for (const filesBack of points) {
    const args = [RUNNER, cwd, events[0]?.sessionId ?? "", String(filesBack)];
    const { stdout, signal } = spawnSync(process.execPath, args, { env, encoding: "utf8" });
    expect(signal).toBe("SIGKILL");
    events.push(...stdout.trim().split("\n").map(JSON.parse));
  }
  const found = events.filter(({ type }) => type === "found");
  expect(found).toEqual(
    points.map((_, index) => ({ type: "found", attempt: index + 1, texts: NAMES.map(() => "old\n") })),
  );
});
