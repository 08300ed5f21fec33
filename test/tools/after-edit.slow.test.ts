import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { usualAfterEdit } from "../../src/coding/usual-after-edit.js";
import { splitGuarded } from "../../src/config/trust.js";
import { scriptEngine } from "../support/script-engine.js";
import { callText, scriptedAgent } from "../support/scripted.js";
import { tempFolder } from "../support/workspace.js";

const write = (path, content = "a\n") => callText("write", { path, content });
const edit = (old, text) => callText("edit", { path: "a.txt", old, new: text });
const shell = (command) => callText("shell", { command });

async function told(steps, afterEdit, settings = {}) {
  const all = [...steps, callText("reply", { text: "Done." })];
  const scripted = await scriptedAgent(scriptEngine(), all, { afterEdit, ...settings });
  await scripted.run();
  const notices = scripted.agent.transcript.entries.filter(({ role }) => role === "notice").map(({ text }) => text);
  return { ...scripted, notices };
}

test("it runs once a step on the files that fit, whose names stay text", async () => {
  const steps = [
    [write("src/$(touch x) b.ts"), write("-c.ts"), write("d.md")].join("\n"),
    write("e.md"),
    shell("echo > f.ts"),
  ];
  const { read, notices, cwd } = await told(steps, [{ files: "*.{ts,tsx}", command: 'echo "<$CURB_FILES>" >> log' }]);
  expect(read("log")).toBe("<./-c.ts\nsrc/$(touch x) b.ts>\n<f.ts>\n");
  expect(existsSync(join(cwd, "x"))).toBe(false);
  expect(notices).toEqual([]);
});

test("what git or a build puts in place is no edit", async () => {
  const steps = [shell("git init -q && echo > a.ts"), shell("mkdir out && echo > out/b.ts")];
  const { cwd } = await told(steps, [{ files: "**/*.ts", command: "touch ran" }], { files: { ".gitignore": "out\n" } });
  expect(existsSync(join(cwd, "ran"))).toBe(false);
});

test("a command's edit counts beside git that only looks", async () => {
  const { read } = await told(
    [shell("echo > a.ts; git status")],
    [{ files: "*.ts", command: "echo $CURB_FILES > ran" }],
  );
  expect(read("ran")).toBe("a.ts\n");
});

test("a failure is told without the lines that were shown, even where they have moved", async () => {
  const steps = [write("a.txt", "bad one\n"), edit("bad one", "bad two\nbad one"), edit("bad two\nbad one", "good")];
  const { notices } = await told(steps, [{ files: "*.txt", command: "! grep -Hn bad a.txt" }]);
  expect(notices.map((text) => text.split("\n").slice(1))).toEqual([
    ["a.txt:1:bad one", "[exit code 1]"],
    ["a.txt:1:bad two", "[And 1 line that you were shown before.]", "[exit code 1]"],
    [],
  ]);
  expect(notices[2]).toContain("passes now");
});

test("the model is told when a formatter changed its file, and undo takes back both", async () => {
  const entries = [{ files: "*.txt", command: "echo formatted > a.txt" }];
  const { notices, read, agent } = await told([edit("a", "b")], entries, { files: { "a.txt": "a\n" } });
  expect(notices).toEqual([expect.stringContaining("changed a.txt. Read that again")]);
  await agent.undo();
  expect(read("a.txt")).toBe("a\n");
});

test("it has a time limit", async () => {
  const { notices } = await told([write("a")], [{ files: "*", command: "echo begun; sleep 60", timeout: 1 }]);
  expect(notices[0]).toMatch(/begun\n\[Timed out after 1 s and was stopped.\]$/);
});

test("it needs trust", () => {
  expect(splitGuarded({ afterEdit: [] }).harmless).toEqual({});
});

test("the proposed entries follow the project's files, and pass each name as one argument", async () => {
  expect(await usualAfterEdit(tempFolder({ "package.json": "[" }))).toEqual([]);
  const files = { "pyproject.toml": "[tool.black]\r\n[tool.ruff.lint]\r\n", "uv.lock": "" };
  const entries = await usualAfterEdit(tempFolder(files));
  expect(entries.map(({ command }) => /uv run \w+/.exec(command)[0])).toEqual(["uv run black", "uv run ruff"]);
  const command = entries[0].command.replace(/uv run.*/, "printf '<%s>' > log");
  const { read } = await told([`${write("a b.py")}\n${write("c'.py")}`], [{ ...entries[0], command }]);
  expect(read("log")).toBe("<a b.py><c'.py>");
});

test("from a subfolder, the tools that the repository declares are proposed too", async () => {
  const root = tempFolder({
    "package.json": '{"devDependencies": {"prettier": "3"}}',
    "tsconfig.json": "{}",
    "web/package.json": "{}",
    "web/tsconfig.json": '{"files": [], "references": [{"path": "./tsconfig.app.json"}]}',
  });
  const commands = (await usualAfterEdit(join(root, "web"), root)).map(({ command }) => command.split("-- ")[1]);
  expect(commands).toEqual(["prettier --write", "tsc --build"]);
});
