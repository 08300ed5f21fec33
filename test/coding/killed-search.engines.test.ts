import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { tempFolder } from "../support/workspace.js";
import { bug } from "./support.js";

const RUNNER = new URL("killed-search.mjs", import.meta.url).pathname;
const CURB = new URL("../../dist/cli/main.js", import.meta.url).pathname;
const FILES = { "calc.js": bug("-"), "test.sh": 'grep -q "a + b" calc.js' };

function project(scaffold) {
  const cwd = tempFolder(FILES);
  const env = { PATH: process.env.PATH, CURB_HOME: tempFolder() };
  const node = (...args) => spawnSync(process.execPath, args, { cwd, env, encoding: "utf8" });
  return {
    files: () => Object.fromEntries(Object.keys(FILES).map((name) => [name, readFileSync(join(cwd, name), "utf8")])),
    undo: () => node(CURB, "undo", "--yes"),
    play(order) {
      const { stdout, stderr } = node(RUNNER, JSON.stringify({ cwd, scaffold, ...order }));
      expect(stderr).toBe("");
      return stdout.trim().split("\n").map(JSON.parse);
    },
  };
}

test("stopped anywhere in a search, no sampled candidate outlasts Ctrl-C, a resume or an undo", () => {
  const whole = project("guided").play({});
  const afterEdits = whole.flatMap(({ type }, index) => (type === "tool_result" ? index + 1 : []));
  expect([afterEdits.length > 1, whole.at(-1).verdict]).toEqual([true, "check_fails"]);
  const seeded = fc.sample(fc.integer({ min: 2, max: whole.length - 3 }), { seed: 20, numRuns: 3 });
  for (const [index, stopAt] of [...seeded, afterEdits[0], afterEdits[1], afterEdits.at(-1)].entries()) {
    const { files, play, undo } = project("guided");
    const way = ["resume", "undo", "interrupt"][index % 3];
    const [{ sessionId }] = play({ stopAt, how: way === "interrupt" ? way : "kill" });
    if (way === "resume") expect(play({ resume: sessionId }).at(-1).verdict).toBe("check_fails");
    if (way === "undo") undo();
    expect(files(), `${way} after event ${stopAt}`).toEqual(FILES);
  }
});

test("killed while the first tests are swapped in, the model's own come back, and a resume gives the verdict", () => {
  const stopAt =
    project("light")
      .play({})
      .findIndex(({ originalTests }) => originalTests) + 1;
  const { files, play } = project("light");
  const events = play({ stopAt, how: "kill" });
  expect(events.at(-1)).toMatchObject({ type: "check_started", originalTests: true });
  expect(play({ resume: events[0].sessionId }).at(-1).verdict).toBe("tests_changed");
  expect(files()["test.sh"]).toContain("a - b");
});
