import { expect, test } from "vitest";
import { shortlist } from "../../src/matrix/tasks/choose.js";
import { patchedFiles } from "../../src/matrix/tasks/patch.js";
import { withoutFunctions, withoutNewComments } from "../../src/matrix/tasks/python-source.js";
import { itemsOf, itemText } from "../../src/matrix/tasks/task.js";
import { commandLine, testWords, usualTestLine } from "../../src/matrix/tasks/test-command.js";
import { AREA, bug, patchOf } from "./repositories.js";
import { edit, find, jsonLines, names, python, setOf } from "./sets.js";

const filesOf = (files) => new Map(itemsOf("", files).map((item) => [item.path, item]));
const release = { package: "shapes", version: "1.0", python: ["3.12"], requirements: [], runner: ["-m", "pytest"] };
const listing = (fields) => JSON.stringify({ "me__shapes.abc": { ...release, ...fields } });

test("bugs are chosen by their hunks and their place, and only where the suite shows them", () => {
  const rows = [bug("a", ""), bug("b", "", { hunks: 2 }), bug("c", "", { failing_test_files: ["x.py"] }), bug("d", "")];
  const all = find({ "set.jsonl": jsonLines(...rows), "releases.json": listing({ suite: ["tests"] }) });
  expect(names(shortlist(all, { hunks: 1 }))).toEqual(["swesmith-shapes-a", "swesmith-shapes-d"]);
  expect(names(shortlist(all, { ids: [[2, 4]], hunks: 1 }))).toEqual(["swesmith-shapes-d"]);
  expect(() => shortlist(setOf(python(0)), { hunks: 1 })).toThrow("--hunks is for SWE-smith's bugs");
});

test("a draw of CanItEdit depends on no library and no clock", () => {
  const rows = [edit(1), edit(2, { taxonomy: { libraries: ["numpy"] } }), edit(3, { tests: "  import timeit\n" })];
  expect(setOf(...rows).map(({ drawable }) => drawable)).toEqual([true, false, false]);
});

test.each([
  [{ "a.jsonl": jsonLines(bug("a", "")) }, /"me__shapes.abc", an unknown release: describe it in .*releases.json/],
  [{ "a.jsonl": jsonLines(bug("a", "")), "releases.json": listing({ package: "--x" }) }, /package" in .*releases/],
  [{ "a.jsonl": jsonLines(bug("a", "")), "releases.json": listing({ requirements: ["-e ."] }) }, /requirements.0"/],
  [{ "a.jsonl": jsonLines(bug("../a", "")) }, /"instance_id" in line 1/],
  [{ "a.jsonl": jsonLines({ instance_id: "a__b-1", problem_statement: "It fails.", patch: "" }) }, /"release" in/],
  [{ "a.jsonl": jsonLines(edit(1), edit(2, { after: undefined })) }, /"after" in line 2/],
])("a broken set is refused in one line: %#", (files, message) => {
  expect(() => find(files)).toThrow(message);
});

test("a patch applies either way, and stays inside the release", () => {
  const files = filesOf({ "a.py": `import x\n${AREA}` });
  const [changed] = patchedFiles(files, patchOf(AREA.replace("w * h", "w"), AREA, "a.py"), { reverse: true });
  expect(itemText(changed)).toBe(`import x\n${AREA.replace("w * h", "w")}`);
  const creates = "diff --git a/a.py b/a.py\n--- /dev/null\n+++ b/a.py\n@@ -0,0 +1 @@\n+x\n";
  expect(patchedFiles(filesOf({ "a.py": "x\n" }), creates, { reverse: true })).toEqual([
    { path: "a.py", kind: "absent" },
  ]);
  expect(() => patchedFiles(files, patchOf("other\n", "", "a.py"))).toThrow("doesn't apply to a.py");
  expect(() => patchedFiles(files, patchOf("", "x\n", "../up.py"))).toThrow("names no file of the release");
  expect(() => patchedFiles(files, "no patch")).toThrow("names no file of the release");
});

test.each(["\n", "\r\n"])("only the comments that a bug adds are taken out: %j", async (end) => {
  const lines = (...all) => all.map((line) => line + end).join("");
  const original = lines("# Old.", "def f(a):", '    return a + "é"');
  const source = lines("# Old.", "def f(a):", "    # Swapped.", "    # Twice.", '    return "é # text" + a  # Bug');
  expect(await withoutNewComments(source, original)).toBe(lines("# Old.", "def f(a):", '    return "é # text" + a'));
});

test("a hidden test goes with its decorators and its comment, and leaves valid code", async () => {
  const source =
    "def a():\n    pass\n# On b.\n@slow\ndef b():\n    def a2(): pass\nclass C:\n    def b(self):\n        x\nz = 1\n";
  expect(await withoutFunctions(source, new Set(["b", "a2"]))).toBe("def a():\n    pass\nclass C:\n    pass\nz = 1\n");
});

test("a commit's test files reach a command as names, whatever they hold", () => {
  const changed = ["test/a b.test.js", "test/$(x).test.js", "test/helper.js", "test/data.json"];
  expect(testWords("node --test {files}", changed)).toEqual(["node", "--test", ...changed.slice(0, 2)]);
  expect(commandLine(testWords("CI=1 jest {files}", changed))).toBe("CI=1 jest 'test/a b.test.js' 'test/$(x).test.js'");
  expect(testWords("mocha {files}", ["test/area.js"])).toEqual(["mocha", "test/area.js"]);
  expect(() => testWords("mocha {files}", ["test/data.json"])).toThrow("no changed file of tests to run");
});

test.each([
  [{ "package.json": '{"scripts": {"test": "vitest run"}}' }, "a.test.ts", "npm test -- {files}"],
  [{ "package.json": '{"scripts": {"test": "jest && tsc"}}' }, "a.test.ts", "npm test"],
  [{ "package.json": '{"scripts": {"test": "jest"}}' }, "test_a.py", "python -m unittest {files}"],
  [{ "go.mod": "" }, "a_test.go", "go test ./..."],
  [{ Makefile: "test: all\n" }, "tests/a.c", "make test"],
  [{}, "tests/a.rb", undefined],
])("the usual test command follows the changed tests: %#", (files, changed, line) => {
  expect(usualTestLine(filesOf(files), [changed])).toBe(line);
});
