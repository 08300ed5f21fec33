import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { compareReports } from "../../src/tools/test-reports/compare.js";
import { project, testSuites } from "./support.js";

/** Without plugins that a machine may have, which are slow to load or leave files. */
const PYTEST = "python3 -m pytest -p no:cacheprovider -p no:benchmark -p no:hypothesispytest";
const CALC_PY = `def add(a, b):
    return a - b
def parse(text):
    try:
        return int(text)
    except ValueError as error:
        raise RuntimeError("bad input") from error
`;
const pytest = {
  command: PYTEST,
  files: {
    "calc.py": CALC_PY,
    "test_calc.py": `import pytest
from calc import add, parse
def test_fine(): print("hello")
def test_adds(): assert add(3, 5) == 8
class TestParse:
    @pytest.mark.parametrize("text", ["a - b.c"])
    def test_parses(self, text): parse(text)
@pytest.mark.skip
def test_later(): pass
`,
  },
  source: "calc.py",
  tests: "test_calc.py",
  adds: "test_calc.py::test_adds",
  parses: "test_calc.py::TestParse::test_parses[a - b.c]",
  captures: true,
};
const unittest = {
  ...pytest,
  command: "python3 -m unittest",
  files: {
    "calc.py": CALC_PY,
    "test_calc.py": `import unittest
from calc import add, parse
class T(unittest.TestCase):
    def test_fine(self): print("hello")
    def test_adds(self):
        "A description."
        self.assertEqual(add(3, 5), 8)
    def test_parses(self): parse("x")
    @unittest.skip("later")
    def test_later(self): pass
`,
  },
  adds: "test_calc.T.test_adds",
  parses: "test_calc.T.test_parses",
  captures: false,
};

function javascript(command, imports, equal, prefix = "") {
  const files = {
    "package.json": JSON.stringify({ scripts: { test: command } }),
    "calc.js": `exports.add = (a, b) => a - b;\nexports.parse = () => {\n  throw new Error("bad input");\n};\n`,
    "test/calc.test.js": `${imports}
const { add, parse } = require("../calc.js");
it("is fine # really", () => console.log("hello"));
describe("calc", () => {
  it("adds", () => ${equal});
  it("parses", () => parse());
  it.skip("later", () => {});
});
`,
  };
  const [adds, parses] = [`${prefix}calc > adds`, `${prefix}calc > parses`];
  return { command, files, source: "calc.js", tests: "test/calc.test.js", adds, parses };
}
const [ASSERT, EXPECT] = ['require("node:assert").strictEqual(add(3, 5), 8)', "expect(add(3, 5)).toBe(8)"];
const NODE = 'const { describe, it } = require("node:test");';
const tap = javascript("node --test --test-reporter=tap", NODE, ASSERT);

/** Behind a script, curb has only the runner's text. */
const behindScript = (suite, flags) => ({
  ...suite,
  command: "sh run.sh",
  files: { ...suite.files, "run.sh": `${suite.command} ${flags}` },
  captures: false,
});

testSuites({
  pytest,
  "pytest behind a script": behindScript(pytest, "-qs --tb=short"),
  unittest,
  "unittest behind a script": behindScript(unittest, "-v"),
  "node --test as TAP": tap,
  "node --test as spec": javascript("node --test --test-reporter=spec", NODE, ASSERT),
  Jest: javascript("jest --verbose", "", EXPECT, "test/calc.test.js > "),
  Vitest: javascript("vitest run --globals --no-cache", "", EXPECT, "test/calc.test.js > "),
  "Mocha behind npm": { ...javascript("mocha", "", ASSERT), command: "npm test" },
});

test.each([pytest, unittest])("$command runs only the failing tests, if it has them all", async (suite) => {
  const { check, fixture } = project(suite.files);
  const narrow = await check(suite.command, { only: [suite.adds] });
  expect(narrow).toMatchObject({ ok: false, narrowed: true });
  expect([...narrow.report.tests]).toEqual([[suite.adds, "failed"]]);
  expect(await check(suite.command, { only: [suite.adds, "gone"] })).toMatchObject({ ok: false, narrowed: false });
  fixture.put("calc.py", CALC_PY.replace("a - b", "a + b"));
  expect(await check(suite.command, { only: [suite.adds] })).toMatchObject({ ok: true, narrowed: true });
  expect(readdirSync(fixture.root).sort()).toEqual(["calc.py", "test_calc.py"]);
});

test("pytest doesn't import the files of other tests than those that are asked for", async () => {
  const { check } = project({ ...pytest.files, "test_other.py": 'raise SystemError("imported")\n' });
  const { report, narrowed } = await check(pytest.command, { only: [pytest.adds] });
  expect([narrowed, [...report.tests]]).toEqual([true, [[pytest.adds, "failed"]]]);
});

test("the reporter keeps a user's PYTHONPATH and sitecustomize, and no test or nested run sees it", async () => {
  const { ok, report } = await project({
    "lib/sitecustomize.py": "import builtins\nbuiltins.CUSTOMIZED = True\n",
    "inner.py": "import unittest\nclass T(unittest.TestCase):\n    def test_x(self): self.fail()\nunittest.main()\n",
    "test_a.py": `import os, subprocess, sys
def test_env(): assert CUSTOMIZED and os.environ["PYTHONPATH"] == "lib" and "CURB_TEST_REPORT" not in os.environ
def test_nested(): assert subprocess.run([sys.executable, "inner.py"], close_fds=False).returncode == 1
`,
  }).check(`PYTHONPATH=lib ${PYTEST} -q`);
  expect({ ok, ...report }).toMatchObject({ ok: true, runner: "pytest", listsAll: true, counts: { passed: 2 } });
});

test("a check has the values and the place though pytest is told to print no traceback", async () => {
  const { output } = await project(pytest.files).check(`${PYTEST} -q --tb=no > /dev/null`);
  expect(output).toMatch(/^FAILED test_calc.py::test_adds\n {2}assert -2 == 8\n.*at test_calc.py:4/s);
});

test("subtests count one by one, and a class's fixture is no test", async () => {
  const text = (bad) => `import unittest
class A(unittest.TestCase):
    def test_many(self):
        for n in range(3):
            with self.subTest(n=n): self.assertNotIn(n, ${bad})
class B(unittest.TestCase):
    @classmethod
    def setUpClass(cls): raise OSError("no database")
    def test_x(self): pass
`;
  const { check, fixture } = project({ "test_a.py": text("[0]") });
  const before = (await check(unittest.command)).report;
  expect(before.loadFailures).toEqual(["setUpClass (test_a.B)"]);
  expect(before.failures[0].message).toContain("(n=0)");
  fixture.put("test_a.py", text("[0, 1, 2]"));
  expect(compareReports(before, (await check(unittest.command)).report).broken).toHaveLength(2);
});

test("a deleted test can't pass by its namesake in another file", async () => {
  const file = (body) => `require("node:test")("works", () => { ${body} });\n`;
  const { check, fixture } = project({ "a.test.js": file("throw new Error()"), "b.test.js": file("") });
  const before = (await check(tap.command)).report;
  fixture.put("a.test.js", 'require("node:test")("other", () => {});\n');
  expect(compareReports(before, (await check(tap.command)).report)).toMatchObject({ mended: [], dropped: ["works"] });
});

test("a small model gets the failing test and its values first, after any number of passes", async () => {
  const passes = 'for (let n = 0; n < 50; n++) it("passes " + n, () => {});';
  const { output } = await project(javascript(tap.command, NODE + passes, ASSERT).files, 1050).check(tap.command);
  expect(output).toMatch(/^FAILED calc > adds\n.*\n {2}-2 !== 8\n {2}at test\/calc.test.js:5\n/);
});

test("25 failures of one cause are told once", async () => {
  const tests = Array.from({ length: 25 }, (_, n) => `def test_${n}():\n    assert add(${n}, 5) == ${n + 5}\n`);
  const files = { "calc.py": CALC_PY, "test_a.py": `from calc import add\n${tests.join("")}` };
  const { output } = await project(files, 50_000).run(PYTEST);
  expect(output.match(/FAILED/g)).toHaveLength(1);
  expect(output).toMatch(/24 more like it.*25 failed/s);
  expect(output.length).toBeLessThan(900);
});

test("frames are found from a subfolder, and what a failing test printed is shown", async () => {
  const files = {
    "api/calc.py": CALC_PY,
    "api/test_a.py": 'import calc\ndef test_a():\n    print("clue")\n    calc.parse("x")\n',
  };
  const { output } = await project(files).run(`cd api && ${PYTEST}`);
  expect(output).toMatch(/at api\/calc.py:5.*at api\/test_a.py:4.*It printed:\n {2}clue/s);
});

test("a log that the model asks to see stays a log, unless it is too long", async () => {
  const [roomy, tight] = [project(tap.files), project(tap.files, 1000)];
  for (const { run } of [roomy, tight]) await run(`${tap.command} > test.log`);
  expect((await roomy.run("cat test.log")).output).toBe(`${roomy.fixture.text("test.log")}[exit code 0]`);
  expect((await tight.run("cat test.log")).output).toMatch(/^FAILED calc > adds/);
});

test("an unknown runner gives no report, and works by its exit code", async () => {
  const result = await project({}).check("echo 'wrong sum'; exit 3");
  expect(result).toMatchObject({ ok: false, output: "wrong sum\n[exit code 3]", report: undefined, narrowed: false });
});
