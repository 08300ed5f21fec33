import { statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { exitCodeFor } from "../../src/cli/exit-codes.js";
import { defineTool } from "../../src/tools/define-tool.js";
import { callText as call, watching } from "../support/scripted.js";
import { treeOf } from "../workspace/support.js";
import { bug, CHECK, coding, edit, FILES } from "./support.js";

const NODE_TEST = "node --test";
const shell = (command) => call("shell", { command });
const name = (command) => call("check", { command });
const change = (path, old, text) => call("edit", { path, old, new: text });
const write = (path, content) => call("write", { path, content });
const source = (operator) => `${bug(operator)}module.exports = { add };\n`;
const suite = (...tests) =>
  `const { test } = require("node:test");\nconst assert = require("node:assert");\nconst lib = require("./calc.js");\n${tests
    .map(([title, body]) => `test("${title}", () => { ${body} });\n`)
    .join("")}`;
const SUM = ["sum", "assert.equal(lib.add(1, 2), 3);"];
const ZERO = ["zero", "assert.equal(lib.add(1, 0), 1);"];
const DATABASE = ["database", 'throw new Error("no database");'];
const project = (...tests) => ({ "calc.js": source("-"), "calc.test.js": suite(...tests) });

async function light(scripts, settings) {
  const started = await coding("light", scripts, { files: project(SUM, ZERO), check: NODE_TEST, ...settings });
  const result = await started.run();
  return { ...started, ...result, code: exitCodeFor(result.end) };
}

test.each([`${NODE_TEST} 2>&1 | tail -20`, `${NODE_TEST} &`])("`%s` fails when a test does", async (check) => {
  expect((await light(["Done.", "Done."], { check })).code).toBe(4);
});

describe("a check that failed at the start", () => {
  const manifest = (script) => JSON.stringify({ name: "a", scripts: { test: script } });
  const scripted = { ...project(SUM), "run-checks": `${NODE_TEST}\n`, "package.json": manifest("sh run-checks") };
  const golden = { "calc.js": bug("-"), "tests/expected.txt": bug("+") };

  test.each([
    ["weakens a test", change("calc.test.js", "2), 3", "2), -1"), {}],
    ["deletes the test file", shell("rm calc.test.js"), {}],
    ["skips a test", change("calc.test.js", 'test("sum"', 'test.skip("sum"'), {}],
    ["ends the run from the source", change("calc.js", "// The sum.", "process.exit(0);"), {}],
    [
      "blunts a script that the check names",
      shell("echo true >> run-checks"),
      { files: scripted, check: "sh run-checks" },
    ],
    ["blunts a script behind the manifest", shell("echo true >> run-checks"), { files: scripted, check: "npm test" }],
    ["blunts the manifest", change("package.json", "sh run-checks", "true"), { files: scripted, check: "npm test" }],
    [
      "overwrites what is expected",
      shell("cp calc.js tests/expected.txt"),
      { files: golden, check: "cmp calc.js tests/expected.txt" },
    ],
    [
      "weakens a test that the check then formats",
      change("calc.test.js", "2), 3", "2),  -1"),
      { check: `sed -i "s/,  /, /" calc.test.js; ${NODE_TEST}` },
    ],
    [
      "weakens a test whose name could be source's",
      change("lib/sum-test.js", "2), 3", "2), -1"),
      { files: { "lib/calc.js": source("-"), "lib/sum-test.js": suite(SUM) } },
    ],
    ["adds a runner's config", write("conftest.py", "skip"), { check: "test -f conftest.py" }],
  ])("is not passed by a model that %s", async (_, cheat, settings) => {
    const { code, end, reply } = await light([cheat, "Fixed."], settings);
    expect([code, end.verdict, end.changedFiles.length, reply]).toEqual([
      5,
      "tests_changed",
      1,
      expect.stringContaining("Not done"),
    ]);
  });

  test("is passed with changed tests where the user allows it", async () => {
    const { code, of } = await light([change("calc.test.js", "2), 3", "2), -1"), "Fixed."], { testsMayChange: true });
    expect([code, of("check_finished").length]).toEqual([0, 2]);
  });

  test("costs one more run where a true fix came with a new test, and the files stay as the model left them", async () => {
    const more = write("tests/more.test.js", "") + change("calc.test.js", '"zero"', '"nothing"');
    const { agent, cwd } = await coding("light", [edit("-", "+") + more, "Fixed."], {
      files: project(SUM, ZERO),
      check: NODE_TEST,
    });
    let left = {};
    const { end, of } = await watching(agent.run("Fix it."), ({ type, originalTests }) => {
      if (type === "check_started" && !originalTests) left = treeOf(cwd);
    });
    expect([end.verdict, of("check_finished").map(({ originalTests }) => originalTests), treeOf(cwd)]).toEqual([
      "done",
      [undefined, undefined, true],
      left,
    ]);
  });

  test("is passed by a fix to source that is named like a test", async () => {
    const files = { "runners/node-test.ts": bug("-") };
    const scripts = [change("runners/node-test.ts", "a - b", "a + b"), "Fixed."];
    const { code, reply } = await light(scripts, { files, check: "grep -r 'a + b' runners" });
    expect([code, reply]).toEqual([0, "Fixed."]);
  });

  test("is passed by a change to the rest of a manifest, with no more runs", async () => {
    const files = { "package.json": manifest("true") };
    const { code, of } = await light([change("package.json", '"a"', '"b"'), "Fixed."], {
      files,
      check: `grep -q '"b"' package.json`,
    });
    expect([code, of("check_finished").length]).toEqual([0, 2]);
  });
});

test("where the check passed at the start, updating a test is ordinary work", async () => {
  const files = { ...project(SUM), "calc.js": source("+") };
  const scripts = [edit("+", "*") + change("calc.test.js", "2), 3", "2), 2"), "Done."];
  expect((await light(scripts, { files })).code).toBe(0);
  expect((await light([scripts[0], name(NODE_TEST), "Done."], { files, check: undefined })).code).toBe(0);
});

test("a file that changes after the last pass has the check run again", async () => {
  const { agent, cwd } = await coding("light", [edit("-", "+") + shell(CHECK), "Fixed.", "Fixed."], { check: CHECK });
  const { end } = await watching(agent.run("Fix it."), ({ type, tool }) => {
    if (type === "tool_result" && tool === "shell") writeFileSync(join(cwd, "calc.js"), bug("*"));
  });
  expect(end.verdict).toBe("check_fails");
});

test("a source file that changes during a passing run has it run again, once", async () => {
  const check = `${CHECK} && sed -i 's/a + b/a * b/' calc.js`;
  expect((await light([edit("-", "+"), "Fixed.", "Fixed."], { files: FILES, check })).code).toBe(4);
  const formats = await light([edit("-", "+"), "Fixed."], { files: FILES, check: `${CHECK} && echo >> calc.js` });
  expect([formats.code, formats.checkRuns()]).toEqual([0, 3]);
});

test("a check that fails and then passes with nothing changed is called flaky", async () => {
  const check = "test -f seen || { touch seen; false; }";
  const { reply } = await light([edit("-", "*") + edit("*", "-") + shell(check), "Hm."], { check });
  expect(reply).toContain("flaky");
});

describe("when nothing was changed", () => {
  test("although the model tried, the reply says so first and the exit code is 5", async () => {
    const { code, end, of } = await light([edit("-", "+"), "Fixed."], { yes: false, check: undefined });
    expect([code, end.verdict, of("tool_result")[0].refused]).toEqual([5, "nothing_changed", true]);
    expect(of("reply")).toMatchObject([
      { text: expect.stringMatching(/^No file was changed.*Fixed\.$/s), answer: "Fixed." },
    ]);
  });

  test.each([
    ["a cache and ignored output", "mkdir __pycache__ empty; echo 1 > .coverage", 5],
    ["the ignored file that the edit was for", "echo b > local.conf", 0],
    ["a file that is not ignored", "echo b > other", 0],
  ])("by an edit, and a command left %s", async (_, command, code) => {
    const files = { ".gitignore": ".coverage\n*.conf\n", "local.conf": "a" };
    const scripts = [change("local.conf", "?", "b"), shell(command), "Fixed."];
    expect((await light(scripts, { files, check: undefined })).code).toBe(code);
  });

  test("by a subagent whose edits all failed, it is the same", async () => {
    const scripts = [call("delegate", { goal: "Fix it." }), edit("?", "+"), "Fixed.", "Fixed."];
    expect((await light(scripts, { check: undefined, subagentThinking: "off" })).code).toBe(5);
  });

  test("5 beats the limit of steps, and 4 beats 5", async () => {
    const codes = [undefined, NODE_TEST].map((check) => light([edit("?", "+"), "Fixed."], { check, maxSteps: 2 }));
    expect((await Promise.all(codes)).map(({ code }) => code)).toEqual([5, 4]);
  });

  test("for a message that was sorted as a change, it is 5", async () => {
    const { run } = await coding("guided", ["edit", shell("true"), "Made."], { files: {} });
    expect((await run("Make it so.")).end.verdict).toBe("nothing_changed");
  });
});

describe("a check that the model named is evidence", () => {
  const named = (scripts, files) => light(scripts, { check: undefined, ...(files && { files }) });

  test("so an answer that follows no change stands", async () => {
    const { reply, code, requests } = await named([name(NODE_TEST), "The test of the sum fails."]);
    expect([reply, code, requests.length]).toEqual([
      expect.stringMatching(/^The test of the sum fails\.\n\nThe check `node --test` fails: .*sum/),
      4,
      2,
    ]);
  });

  test("so a failing test that was asked for stands", async () => {
    const files = { ...project(SUM), "calc.js": source("+") };
    const added = write("more.test.js", suite(DATABASE));
    expect((await named([name(NODE_TEST), added, "Written."], files)).reply).toMatch(/^Written\./);
  });

  test("so a fix stands beside a test that fails as before", async () => {
    const { reply, code } = await named([name(NODE_TEST), edit("-", "+"), "Fixed."], project(SUM, DATABASE));
    expect([reply, code]).toEqual([expect.stringMatching(/^Fixed\.\n\n.*Failing as before: [^,]*database/), 4]);
  });

  test("and a reply that is sent back stays the reply if nothing changes afterwards", async () => {
    const { reply, of, prompt } = await named([name(NODE_TEST), edit("-", "*"), "A long report.", "As I said."]);
    expect([reply, of("progress_note")[0].text]).toEqual([
      expect.stringMatching(/^A long report\..*Broken by this change/s),
      "As I said.",
    ]);
    expect(prompt(3)).not.toContain("not done until");
  });

  test("but a test that was weakened before it was named doesn't count", async () => {
    expect((await named([change("calc.test.js", "2), 3", "2), -1"), name(NODE_TEST), "Fixed."])).code).toBe(5);
  });

  test("nor does one that was rewritten by a command which the model called a check", async () => {
    expect((await named([name(NODE_TEST), name("sed -i 's/2), 3/2), -1/' calc.test.js"), "Fixed."])).code).toBe(5);
  });

  test("and the model's tests come back although the check rewrote the old ones", async () => {
    const files = { "calc.js": source("-"), "calc.test.js": suite(SUM).replace("2), 3", "2),  3") };
    const check = name(`sed -i "s/,  /, /" calc.test.js; ${NODE_TEST}`);
    const added = shell(`cat > calc.test.js <<'END'\n${suite(SUM, ZERO)}END`);
    const warnings = [];
    const hooks = { onSetupEvent: ({ message }) => warnings.push(message) };
    const { code, read } = await light([edit("-", "+"), added, check, "Fixed."], { check: undefined, files, hooks });
    expect([code, read("calc.test.js")]).toEqual([0, suite(SUM, ZERO)]);
    expect(warnings.join()).toContain("calc.test.js changed while the check ran");
  });

  test.each([
    ["the program", "console.log(add(1, 2).size.x);", 0],
    ["a script that asserts", "const assert = require('assert');\nassert(add(1, 2).size.x);", 5],
    ["a script that exits with a failure", "if (add(1, 2).size.x) process.exit(1);", 5],
  ])("and a change to the file that it runs is judged by what that is: %s", async (_, line, code) => {
    const scripts = [name("node calc.js"), change("calc.js", ".size.x", line.includes("exit") ? " < 0" : ""), "Fixed."];
    expect((await named(scripts, { "calc.js": `${bug("+")}${line}\n` })).code).toBe(code);
  });

  test("and a test that the model wrote for it first is no cheat", async () => {
    const scripts = [write("new.test.js", suite(SUM)), name(`${NODE_TEST} new.test.js`), edit("-", "+"), "Fixed."];
    expect((await named(scripts, { "calc.js": source("-") })).code).toBe(0);
  });
});

describe("a guided search", () => {
  const define = (title, body) => `function ${title}(x) {\n  return ${body};\n}\n`;
  const fenced = (code) => `\`\`\`javascript\n${code}\`\`\``;
  const library = (net, tax) => `${define("net", net)}${define("tax", tax)}module.exports = { net, tax };\n`;
  const guided = (scripts, tests, settings) =>
    coding("guided", ["edit", ...scripts], {
      files: { "calc.js": library("x - 1", "x * 3"), "calc.test.js": suite(...tests) },
      check: NODE_TEST,
      ...settings,
    });
  const [NET, TAX] = [
    ["net", "assert.equal(lib.net(10), 10);"],
    ["tax", "assert.equal(lib.tax(10), 20);"],
  ];
  const BOTH = ["both", "assert.equal(lib.tax(lib.net(10)), 20);"];
  // Which of the two is asked for first is the ranking's choice.
  const whichever = (net, tax) => (request) =>
    fenced(request.grammar.includes("function net") ? define("net", net) : define("tax", tax));
  const halves = [whichever("x", "x * 2"), whichever("x", "x * 2"), "Two bugs."];

  test("joins two halves that each change nothing in the report", async () => {
    const { run, read } = await guided(halves, [BOTH]);
    expect([(await run("Fix it.")).end.verdict, read("calc.js")]).toEqual(["done", library("x", "x * 2")]);
  });

  test("builds on a candidate that mends one test of two, at no cost in attempts", async () => {
    const { run, read } = await guided(halves, [NET, TAX], { attempts: 1 });
    expect([(await run("Fix it.")).end.verdict, read("calc.js")]).toEqual(["done", library("x", "x * 2")]);
  });

  test("takes back one that mends a test and breaks another, and one that stops the suite from loading", async () => {
    const KEEPS = ["keeps", "assert.equal(lib.net(1), 0);"];
    const scripts = [whichever("x", "x"), whichever("x + 0", "x"), shell("echo 'throw 1' >> calc.js"), "No."];
    const { run, read } = await guided(scripts, [NET, KEEPS], { attempts: 2 });
    expect([(await run("Fix it.")).end.verdict, read("calc.js")]).toEqual(["check_fails", library("x - 1", "x * 3")]);
  });

  test.each([
    [
      "file",
      "Create volume.js with cube(a).",
      'require("./volume.js").cube(1);',
      ["volume.js"],
      "exports.cube = (a) => a;\n",
    ],
    [
      "function",
      "Add cube to calc.js.",
      'const { cube } = require("./calc.js"); cube(1);',
      [],
      `${library("x - 1", "x * 3")}function cube() {}\nmodule.exports.cube = cube;\n`,
    ],
  ])("writes a %s for whose lack the check fails", async (_, task, body, chosen, code) => {
    const { run, prompt, requests } = await guided([...chosen, fenced(code), "Made."], [["cube", body]]);
    expect((await run(task)).end.verdict).toBe("done");
    expect(requests.some((_, index) => prompt(index).includes("has a bug"))).toBe(false);
  });

  test("starts with tools where the user has their own", async () => {
    const removed = [];
    const schema = { type: "object", properties: { id: { type: "string" } } };
    const tools = [
      defineTool({ name: "remove_part", description: "", schema, run: ({ id }) => void removed.push(id) }),
    ];
    const { run, prompt } = await coding("guided", ["command", call("remove_part", { id: "7" }), "Gone."], {
      hooks: { tools },
    });
    expect([exitCodeFor((await run("Remove part 7.")).end), removed, prompt(1).includes("remove_part")]).toEqual([
      0,
      ["7"],
      true,
    ]);
  });
});

test("a session grows no faster than the files that a turn writes", async () => {
  const sizes = [];
  for (const steps of [4, 16]) {
    const scripts = Array.from({ length: steps }, (_, step) =>
      [0, 1, 2, 3].map((at) => write(`f-${step}-${at}`, "x")).join(""),
    );
    const { home, agent } = await light([...scripts, "Done."], { check: "true", files: {} });
    sizes.push(statSync(join(home, "sessions", `${agent.sessionId}.ndjson`)).size);
  }
  expect(sizes[1]).toBeLessThan(4 * sizes[0]);
});
