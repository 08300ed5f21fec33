// These start real interpreters many times, which is too slow for the fast tier.
import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { runTaskCheck } from "../../src/matrix/run/check.js";
import { runProgram } from "../../src/matrix/run/run-program.js";
import { pathWithLimits } from "../../src/matrix/run/trial.js";
import { chooseTasks } from "../../src/matrix/tasks/choose.js";
import { findTasks } from "../../src/matrix/tasks/find.js";
import { writeOut } from "../../src/matrix/tasks/task.js";
import { tempFolder } from "../support/workspace.js";
import { exercise, find, javascript, names, python, setOf } from "./sets.js";

const { signal } = new AbortController();

async function choose(listed, selection = {}) {
  const warnings = [];
  return { warnings, tasks: await chooseTasks(listed, selection, { signal, warn: (text) => warnings.push(text) }) };
}

async function workspaceOf(task, changes = {}) {
  const workspace = tempFolder();
  await writeOut(task, "files/", workspace);
  for (const [path, content] of Object.entries(changes)) writeFileSync(join(workspace, path), content);
  return workspace;
}

const verdictOn = async (task, changes) => runTaskCheck(task, await workspaceOf(task, changes), "", signal);

test.each([
  [python(0), "python3 test.py", "double.py", "def double(n):\n    return 6\n"],
  [javascript(0), "node test.js", "double.js", "exports.double = () => 6"],
])("a task quotes its failing test, and hidden tests judge it: %#", async (row, command, source, overfitted) => {
  const [task] = (await choose(setOf(row))).tasks;
  expect(task.prompt).toBe(`\`${command}\` fails. Fix the bug in \`${source}\`, and don't change the test.`);
  expect(readdirSync(await workspaceOf(task))).toEqual([source, command.split(" ")[1]]);
  expect(await verdictOn(task, { [source]: overfitted })).toMatchObject({ solved: false, testPassed: true });
});

test("neither an early exit nor an emptied test passes for a fix", async () => {
  const [task] = setOf(javascript(0));
  expect(await verdictOn(task, { "double.js": "process.exit(0)" })).toMatchObject({ solved: false });
  expect(await verdictOn(task, { "test.js": "" })).toMatchObject({ solved: false, testPassed: false });
});

test("a task that proves nothing is left out, and no prompt claims a failure that isn't there", async () => {
  const { tasks, warnings } = await choose(
    setOf(
      javascript(0, { example_test: "", test: "console.assert(double(2) === 4)" }),
      javascript(1, { example_test: "", canonical_solution: "  return 0\n}" }),
      javascript(2, { example_test: "console.assert(double(2) === 4)" }),
    ),
  );
  expect(warnings).toEqual([expect.stringMatching(/js-0 .* no fix/), expect.stringMatching(/js-1 .* answer fails/)]);
  expect(tasks).toMatchObject([{ prompt: "There is a bug in `double.js`. Fix it.", trial: { test: undefined } }]);
});

test("a draw passes over a task whose visible test doesn't fail, and runs no task after its last", async () => {
  const marks = tempFolder();
  const marking = `require("node:fs").writeFileSync(${JSON.stringify(join(marks, "ran"))}, "")`;
  const listed = setOf(javascript(0, { example_test: "" }), javascript(1), javascript(2, { example_test: marking }));
  expect(names((await choose(listed, { draw: 1 })).tasks)).toEqual(["js-1"]);
  expect(readdirSync(marks)).toEqual([]);
  await expect(choose(listed.slice(0, 1), { draw: 1 })).rejects.toThrow("None of the tasks");
  await expect(choose(findTasks(["ask-port"], "."), { draw: 2 })).rejects.toThrow("Only 1 task can be drawn");
});

test("code that never ends or takes all memory fails, under the judge and under the task's own command", async () => {
  const [listed] = setOf(python(0));
  const task = { ...listed, trial: { ...listed.trial, cpuSeconds: 1, test: undefined } };
  expect(await verdictOn(task, { "double.py": "while True: pass" })).toMatchObject({
    solved: false,
    reason: expect.stringMatching(/CPU ?time limit/i),
  });

  const cwd = await workspaceOf(listed, { "double.py": "bytes(2 << 30)" });
  const env = { PATH: await pathWithLimits(listed.trial, join(tempFolder(), "it's here")) };
  const run = (command) => runProgram(["sh", "-c", command], { cwd, env, input: "", timeoutMs: 60_000 });
  if (process.platform === "linux") expect((await run("python3 test.py")).stderr).toContain("MemoryError");
  expect((await run("python3 double.py")).code).toBe(0);
});

test("a missing interpreter is an error that names it", async () => {
  const listed = setOf(python(0));
  vi.stubEnv("PATH", tempFolder());
  onTestFinished(() => vi.unstubAllEnvs());
  await expect(choose(listed)).rejects.toThrow("needs python3 on PATH");
});

test("a polyglot exercise shows its tests and hides its answer", async () => {
  const [task] = (await choose(find(exercise("greet")))).tasks;
  expect(task.name).toBe("polyglot-python-greet");
  expect(task.prompt).toMatch(/^`python3 -m unittest greet_test.py` fails. Make `greet.py`.*Say hi.*small letters.$/s);
  expect(readdirSync(await workspaceOf(task))).toEqual(["greet.py", "greet_test.py"]);
  expect(await verdictOn(task, { "greet_test.py": "" })).toMatchObject({ solved: false });
});
