import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { exitCodeFor } from "../../src/cli/exit-codes.js";
import { judge } from "../support/judge.js";
import { callText as call } from "../support/scripted.js";
import { block, bug, CHECK, coding } from "./support.js";

const guided = (scripts, settings) => coding("guided", scripts, settings);
const admitted = async ({ grammar }, texts) => texts.filter(await judge(grammar));

test("a quoted command becomes the check by the model's choice, and with permission", async () => {
  const ask = vi.fn(async () => ({ allow: true }));
  const { run, requests } = await guided(["edit", CHECK, block("+"), "Fixed."], { yes: false, hooks: { ask } });
  const { end, of } = await run(`\`${CHECK}\` fails in \`add\`, see \`calc.js\`.`);
  expect(await admitted(requests[1], [CHECK, "none", "add", "calc.js"])).toEqual([CHECK, "none"]);
  expect([end.checkPassed, ask.mock.calls.map(([{ tool }]) => tool)]).toEqual([true, ["shell", "edit"]]);
  expect(of("call_delta").at(-1)).toMatchObject({ id: of("tool_call")[1].id, phase: "finished" });
});

test("a question runs nothing, and leaves no trace of being sorted", async () => {
  const { run, agent, cwd } = await guided(["answer", "It subtracts."]);
  const { end } = await run(`Why does \`${CHECK}\` fail?`);
  expect([end.steps, end.changedFiles, agent.transcript.entries.length, existsSync(join(cwd, "test.sh.log"))]).toEqual([
    1,
    [],
    2,
    false,
  ]);
});

test("where a change is asked for, no reply comes before one is tried", async () => {
  const { run, requests } = await guided(["edit", call("write", { path: "a.md", content: "A" }), "Made."], {
    files: {},
  });
  await run("Write a.md.");
  const replies = ["It is made.", call("reply", { text: "Made." })];
  expect([await admitted(requests[1], replies), await admitted(requests[2], replies)]).toEqual([[], replies]);
});

test("small and new files are written whole, as ordinary calls", async () => {
  const scripts = ["edit", "a.json\n.nvmrc", '```json\n{"node": 20}\n```', "```\n20\n```\n\n", "Done."];
  const { run, read } = await guided(scripts, { files: { "a.json": '{"node": 18}\n', "b.txt": "b\n" } });
  const { of } = await run("Use Node 20 in a.json and .nvmrc, not b.txt.");
  expect([read("a.json"), read(".nvmrc"), of("tool_call").map(({ tool }) => tool)]).toEqual([
    '{"node": 20}\n',
    "20\n",
    ["write", "write"],
  ]);
});

test("of several chosen files, one that is copied unchanged is left alone and not asked for again", async () => {
  const scripts = ["edit", "in.log\nout.txt", "```log\nas is\n```", "```txt\nnew\n```", "Done."];
  const { run, read } = await guided(scripts, { files: { "in.log": "as is\n" } });
  const { end } = await run("Sum up in.log in out.txt.");
  expect([read("in.log"), read("out.txt"), end.changedFiles]).toEqual(["as is\n", "new\n", ["out.txt"]]);
});

test("a method keeps its docstring, its neighbours and the file's line endings, and a usage example is left out", async () => {
  const source = (operator) =>
    `class C:\n    def add(self, a, b):\n        """The sum."""\n        return a ${operator} b\n\n    def zero(self):\n        return 0\n`.replaceAll(
      "\n",
      "\r\n",
    );
  const code = "```python\n    def add(self, a, b):\n        return a + b\n\nprint(C().add(1, 2))\n```";
  const { run, read } = await guided(["edit", code, "Fixed."], {
    files: { "c.py": source("-") },
    check: 'grep -q "a + b" c.py',
  });
  await run("Fix it.");
  expect(read("c.py")).toBe(source("+"));
});

test("code that does not parse never reaches the file", async () => {
  const { run } = await guided(["edit", block("+ ("), block("+"), "Fixed."], { check: CHECK });
  expect((await run("Fix calc.js.")).of("tool_call")).toHaveLength(1);
});

test("a follow-up is sorted at the end of its conversation, whose cache stays", async () => {
  const { run, requests } = await guided(["answer", "Yes.", "answer", "No."]);
  await run();
  const { of } = await run("Sure?");
  expect(of("llm_completion")[0].cachedTokens).toBeGreaterThan(requests[1].prompt.length);
});

test("the request for a fix brings the function that the failure points to", async () => {
  const padding = Array.from({ length: 300 }, (_, index) => `function pad${index}() {}\n`).join("");
  const files = {
    "big.js": `function near() {\n  throw 1;\n}\n${padding}`,
    "test.sh": "echo big.js:2; ! grep -q throw big.js",
  };
  const { run, prompt } = await guided(["edit", "```javascript\nfunction near() {}\n```", "Fixed."], {
    files,
    check: CHECK,
    attempts: 1,
  });
  await run("Fix it.");
  expect([prompt(1).includes("function near() {\n  throw 1;"), prompt(1).includes("pad7")]).toEqual([true, false]);
});

test("a command that is asked for counts as done when it is the check too", async () => {
  const command = "sh -c true";
  const { run } = await guided(["command", command, `\`\`\`bash\n${command}\n\`\`\``, "Ran."]);
  expect(exitCodeFor((await run(`Run \`${command}\`.`)).end)).toBe(0);
});

test("rewriting one function does not count as seeing its file", async () => {
  const files = { "calc.js": bug("-") + "// A long remark.\n".repeat(400) };
  const scripts = ["edit", block("+"), "Made.", "answer", call("write", { path: "calc.js", content: "(" }), "No."];
  const { run, read } = await guided(scripts, { files });
  await run("Make add in calc.js add.");
  await run("Is that all?");
  expect(read("calc.js")).toBe(files["calc.js"].replace("a - b", "a + b"));
});

test("a command is written as a block, and asks like any other", async () => {
  const ask = vi.fn(async () => ({ allow: true }));
  const { run, cwd } = await guided(["command", "```bash\nrm calc.js\n```", "Gone."], { yes: false, hooks: { ask } });
  await run("Delete calc.js.");
  expect([ask.mock.calls[0][0].tool, existsSync(join(cwd, "calc.js"))]).toEqual(["shell", false]);
});

test("a command that changed files ends the turn, and one that changed none goes on with the tools", async () => {
  for (const [command, offersTools, verdict] of [
    ["rm calc.js", false, "done"],
    ["test -e calc.js", true, "done"],
    ["cat calc.js", true, "nothing_changed"],
  ]) {
    const { run, prompt } = await guided(["command", `\`\`\`bash\n${command}\n\`\`\``, "Done."]);
    const { reply: answer, end } = await run("See to calc.js.");
    expect([answer, end.verdict]).toEqual([expect.stringMatching(/Done\.$/), verdict]);
    expect(prompt(2).includes("<tools>")).toBe(offersTools);
  }
});

test("a bug fix that was taken for a command goes to the code writer once the check still fails", async () => {
  const scripts = ["command", "```bash\nsed s/-/+/ calc.js\n```", block("*"), block("+"), "Fixed."];
  const { run, read } = await guided(scripts, { check: CHECK });
  const { end, of } = await run("Fix add in calc.js, then run the test.");
  expect([end.checkPassed, read("calc.js"), of("attempt_started").length]).toEqual([true, bug("+"), 2]);
});

test.each([
  ["calc/__init__.py", "test_calc.py", "import calc"],
  ["src/calc/__init__.py", "tests/test_calc.py", "from calc import add"],
  ["calc/index.js", "calc.test.js", 'require("./calc");'],
])("a failed assertion leads through the test's import to its function in %s", async (source, testFile, imports) => {
  const isPython = source.endsWith(".py");
  const define = (name, body) =>
    isPython ? `def ${name}(a, b):\n    return ${body}\n` : `function ${name}(a, b) {\n  return ${body};\n}\n`;
  const others = Array.from({ length: 200 }, (_, index) => define(`other${index}`, "0")).join("");
  const files = {
    [source]: others + define("add", "a - b"),
    [testFile]: `${imports}\nassert(calc.add(1, 2) == 3)\n`,
    "calc.egg-info/SOURCES.txt": `${source}\n`,
    "test.sh": `echo ${testFile}:2; grep -q "a + b" ${source}`,
  };
  const fixed = `\`\`\`${isPython ? "python" : "javascript"}\n${define("add", "a + b")}\`\`\``;
  const { run } = await guided(["edit", fixed, "Fixed."], { files, check: CHECK });
  expect((await run("Fix it.")).end).toMatchObject({ checkPassed: true, changedFiles: [source] });
});

test("the one small file that a task names is written with no question, and without its name as a heading", async () => {
  const text = `${bug("-")}function neg(a) {\n  return -a;\n}\n`;
  const { run, read } = await guided(["edit", `\`\`\`javascript\n// calc.js\n\n${text}\`\`\``, "Added."], {
    files: { "calc.js": bug("-") },
  });
  await run("Put neg into calc.js.");
  expect(read("calc.js")).toBe(text);
});

test("a name such as Node.js does not become a file unasked", async () => {
  const scripts = ["edit", "none", call("write", { path: "server.js", content: "" }), "Made."];
  const { end } = await (await guided(scripts, { files: {} })).run("Create a Node.js server.");
  expect(end.changedFiles).toEqual(["server.js"]);
});

test("an attachment that is too large for the writer's own prompt still reaches it", async () => {
  const files = { "spec.txt": `${"A rule.\n".repeat(600)}The last rule.\n` };
  const { run, prompt } = await guided(["edit", "app.py", "```python\nx = 1\n```", "Made."], { files });
  await run("Write app.py as spec.txt says.", { files: ["spec.txt"] });
  expect(prompt(2)).toContain("The last rule.");
});
