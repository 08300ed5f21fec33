import { spawnSync } from "node:child_process";
import { rmSync } from "node:fs";
import { join, relative } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { planUndo } from "../../src/workspace/checkpoints/undo.js";
import { LARGE, SMALL_LIMITS, workspaceWith } from "./support.js";

const RUNNER = new URL("killed-turn.mjs", import.meta.url).pathname;
const FILES = {
  ".gitignore": "data/\n*.db\n",
  a: "a",
  "x.db": "x",
  "src/b": "b",
  "data/c": "c",
  "data/big": LARGE,
  big: `${LARGE}2`,
};
const RUNS = Number(process.env.CURB_TEST_RUNS ?? 25);

const path = fc.constantFrom(...Object.keys(FILES), "src", "data", "new", "new/d", "src/e");
const line = fc.oneof(
  { weight: 4, arbitrary: fc.tuple(path, path).map(([from, to]) => `mv ${from} ${to}`) },
  fc.tuple(path, path).map(([from, to]) => `ln -s ${from} ${to}`),
  fc.tuple(path, path).map(([from, to]) => `ln ${from} ${to}`),
  fc.tuple(fc.constantFrom("700", "755", "750"), path).map(([mode, name]) => `chmod ${mode} ${name}`),
  path.map((name) => `rm -rf ${name}`),
  path.map((name) => `mkdir -p ${name}`),
  path.map((name) => `sh -c 'echo more >> ${name}'`),
);
const step = fc.oneof(
  fc.array(line, { minLength: 1, maxLength: 3 }),
  fc.record({ write: path, text: fc.constantFrom("1", "2") }),
);
const killAt = fc.option(fc.integer({ min: 1, max: 45 }), { freq: 3 });
const story = fc.record({
  steps: fc.array(step, { minLength: 2, maxLength: 6 }),
  killAt,
  killUndoAt: fc.option(fc.integer({ min: 1, max: 10 }), { freq: 2 }),
});

test("after any commands and edits and a SIGKILL, undo gives back the first tree or names each difference, and redo the second", async () => {
  const seen = { killed: 0, whole: 0, named: 0 };
  for (const { steps, killAt, killUndoAt } of fc.sample(story, { seed: 19, numRuns: RUNS })) {
    const { workspace, tree, undo } = workspaceWith(FILES, { limits: SMALL_LIMITS });
    const { place, folder } = workspace.store;
    const play = (order) => {
      const { signal, stderr } = spawnSync(process.execPath, [RUNNER, JSON.stringify({ place, ...order })]);
      expect(stderr.toString()).toBe("");
      seen.killed += Number(signal === "SIGKILL");
      // Its lock would take five seconds to go stale.
      rmSync(join(folder, "lock"), { recursive: true, force: true });
    };
    const about = JSON.stringify({ steps, killAt, killUndoAt });
    const first = tree();
    play({ steps, killAt });
    const second = Object.fromEntries(Object.entries(tree()).filter(([name]) => !name.endsWith(".tmp")));
    const plan = await planUndo(workspace.store, { all: true });
    const named = plan?.left.map(({ path }) => relative(place.root, path)) ?? [];
    if (killUndoAt) play({ steps: "undo", killAt: killUndoAt });

    await undo({ all: true });
    const undone = tree();
    const differing = Object.keys({ ...first, ...undone }).filter((name) => first[name] !== undone[name]);
    const isNamed = (name) => named.some((each) => `${each}/`.startsWith(`${name}/`) || name.startsWith(`${each}/`));
    expect(
      differing.filter((name) => !isNamed(name)),
      about,
    ).toEqual([]);
    seen[differing.length === 0 ? "whole" : "named"]++;
    await undo({ redo: true });
    expect(tree(), about).toEqual(second);
  }
  expect(Math.min(...Object.values(seen)), JSON.stringify(seen)).toBeGreaterThan(0);
});
