import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { exitCodeFor } from "../../src/cli/exit-codes.js";
import { callText as call } from "../support/scripted.js";
import { bug, CHECK, coding, edit, FILES } from "./support.js";

const light = (scripts, settings) => coding("light", scripts, { check: CHECK, ...settings });
const CLAIM = "The test now passes.";

test("the model sees the failure first, and a claim goes back until the check passes", async () => {
  const { run, prompt } = await light([edit("-", "*"), CLAIM, edit("*", "+"), "Fixed."], {
    yes: undefined,
    hooks: { ask: async () => ({ allow: true }) },
  });
  const { of, end } = await run();
  expect(prompt(0)).toContain(`\`${CHECK}\` fails`);
  expect([of("check_finished").map(({ ok }) => ok), of("reply").map(({ text }) => text)]).toEqual([
    [false, false, true],
    ["Fixed."],
  ]);
  expect([end, exitCodeFor(end)]).toMatchObject([
    { checkPassed: true, changedFiles: ["calc.js"], ranCommands: false },
    0,
  ]);
});

test.each([
  ["fails", CHECK, {}],
  ["is missing", "no-such-program", {}],
  ["hangs", "sleep 30", { checkTimeout: 1 }],
  ["floods", "yes", {}],
  ["fails at the step limit", CHECK, { maxSteps: 1 }],
])("a check that %s makes it exit 4, whatever the model claims", async (_, check, settings) => {
  const { reply, end } = await (await light([CLAIM, CLAIM], { check, ...settings })).run();
  expect([reply, exitCodeFor(end), end.changedFiles]).toEqual([
    `${CLAIM}\n\nNot done: the check \`${check}\` still fails.`,
    4,
    [],
  ]);
});

test("a check that already passes runs again only after a change, and catches what that broke", async () => {
  const files = { ...FILES, "calc.js": bug("+") };
  const { run, checkRuns } = await light(["It adds.", edit("+", "-"), CLAIM, CLAIM], { files });
  expect([(await run()).end.checkPassed, checkRuns()]).toEqual([true, 1]);
  expect((await run()).end.checkPassed).toBe(false);
});

test("a reply names a test file that was changed", async () => {
  const { reply } = await (await light([call("edit", { path: "test.sh", old: "a + b", new: "a - b" }), CLAIM])).run();
  expect(reply).toContain("Test files were changed: test.sh.");
});

test("nothing runs in plan mode", async () => {
  const { run, agent, cwd } = await light(["A plan."]);
  agent.plan = true;
  expect([(await run()).end.checkPassed, existsSync(join(cwd, "test.sh.log"))]).toEqual([undefined, false]);
});

describe("a check that the model names", () => {
  const name = (command) => call("check", { command });

  test("can be corrected before a change, and not swapped after one", async () => {
    const scripts = [name("sh tset.sh"), name(CHECK), edit("-", "*"), name("true"), CLAIM, CLAIM];
    const { reply } = await (await light(scripts, { check: undefined })).run();
    expect(reply).toContain(`\`${CHECK}\` still fails`);
  });

  test.each([
    ["that a change broke", [name("grep -q 'a - b' calc.js"), edit("-", "*")]],
    ["whose failure points to the code", [name("echo calc.js:3; false")]],
  ])("one %s can't be swapped for one that passes", async (_, first) => {
    const { end } = await (await light([...first, name("true"), CLAIM, CLAIM], { check: undefined })).run();
    expect(exitCodeFor(end)).toBe(4);
  });

  test("the reply says when another that failed was replaced by one that passes", async () => {
    const { reply } = await (await light([name("tset"), name("true"), CLAIM], { check: undefined })).run();
    expect(reply).toContain("`tset`, failed and was replaced");
  });

  test("is none when it is refused", async () => {
    const { end, of } = await (await light([name(CHECK), "No."], { check: undefined, yes: false })).run();
    expect([end.checkPassed, of("check_finished")]).toEqual([undefined, []]);
  });
});

describe("damage", () => {
  test.each([
    ["calc.js", "return a - b;", "return (a - b;"],
    ["a.json", "1", "1,"],
  ])("an edit that breaks %s is told at once", async (path, old, text) => {
    const { run } = await light([call("edit", { path, old, new: text }), "Oh."], {
      check: undefined,
      files: { ...FILES, "a.json": "[1]" },
    });
    expect((await run()).of("tool_result")[0].output).toContain("syntax error");
  });

  test.each([
    ["light", [], "function mul() {}\n"],
    ["guided", ["answer"], bug("-")],
  ])("under %s a rewrite that drops a definition is not taken silently", async (scaffold, first, left) => {
    const scripts = [
      ...first,
      call("read", { path: "calc.js" }),
      call("write", { path: "calc.js", content: "function mul() {}\n" }),
      "Oh.",
    ];
    const { run, read } = await coding(scaffold, scripts);
    expect([(await run()).of("tool_result")[1].output, read("calc.js")]).toEqual([
      expect.stringContaining("calc.js: add."),
      left,
    ]);
  });
});

test("a test that a command changed is named, and a cache among the tests is not", async () => {
  const command = "echo > tests/sum.js; mkdir tests/__pycache__; touch tests/__pycache__/sum.pyc tests/run.log";
  const { run } = await coding("light", [call("shell", { command }), "Done."], {
    files: { "tests/sum.js": "fail()", ".gitignore": "*.log" },
  });
  expect((await run("Fix it.")).of("reply")[0].text).toBe("Done.\n\nTest files were changed: tests/sum.js.");
});
