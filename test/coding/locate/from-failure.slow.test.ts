import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { rankByCoverage } from "../../../src/coding/locate/coverage.js";
import { locateFromFailure } from "../../../src/coding/locate/from-failure.js";
import { secretFilter } from "../../../src/workspace/secrets/filter.js";
import { tempFolder } from "../../support/workspace.js";
import { isRunning } from "../../tools/fixture.js";
import { failureOf, labels, locateFailure, PYTHON, placeWith } from "./support.js";

afterEach(() => vi.unstubAllEnvs());

const numbersOf = ({ lines }) => lines.map(({ line }) => line);

test.each([
  "PYTHONPATH=src python3 -m pytest -x -p no:cacheprovider",
  "cd tests && PYTHONPATH='../src' python3 -m unittest -f",
])("coverage finds the line under `%s`, and leaves nothing behind", async (command) => {
  const temporary = tempFolder();
  const place = placeWith(PYTHON);
  vi.stubEnv("TMPDIR", temporary);
  await failureOf(command, place);
  const before = readdirSync(place.workspace, { recursive: true });
  const found = await locateFailure(command, place);
  expect(labels(found).slice(0, 2)).toEqual(["rebate in src/shop/rates.py", "total in src/shop/cart.py"]);
  expect(found[0]).toMatchObject({ why: "only failing tests run it" });
  expect(found[0].lines).toEqual([
    { line: 3, score: 1 },
    { line: 2, score: expect.closeTo(Math.SQRT1_2) },
  ]);
  expect(found[1].lines).toEqual([{ line: 4, score: expect.closeTo(Math.SQRT1_2) }]);
  expect(labels(found).join()).not.toContain("test_shop");
  expect(readdirSync(place.workspace, { recursive: true })).toEqual(before);
  expect(readdirSync(temporary)).toEqual([]);
});

const CART = `function rebate(n) {
  if (n > 9) {
    return -1;
  }
  return 0;
}
export function unused() {}
export function total(n) {
  return n - rebate(n);
}
`;
const suite = (runner, path) => `import assert from "node:assert";
import { describe, it } from "${runner}";
import { total } from "./${path}";
describe("cart", () => {
  it("many", () => assert.equal(total(10), 9));
  it("one", () => assert.equal(total(1), 1));
});
`;

test.each([
  ["node --test", "cart.mjs", "node:test", CART],
  ["sh -c 'NODE_OPTIONS=--no-warnings node cart.test.mjs'", "cart.mjs", "node:test", CART],
  [
    `${resolve("node_modules/.bin/vitest")} run --no-cache`,
    "cart.ts",
    "vitest",
    CART.replaceAll("(n) {", "(n: number) {"),
  ],
])("coverage finds the line under `%s`", async (command, path, runner, source) => {
  const place = placeWith({ [path]: `// One.\n\n// Two.\n${source}`, "cart.test.mjs": suite(runner, path) });
  for (const name of Object.keys(process.env)) if (name.startsWith("VITEST")) vi.stubEnv(name, undefined);
  const [first, second] = await locateFailure(command, place);
  expect(first).toMatchObject({ path, name: "rebate", why: "only failing tests run it" });
  expect(numbersOf(first)).toEqual([6, 4, 5]);
  expect(second.name).toBe("total");
});

test.each([
  ["PYTHONPATH=src python3 check.py", { ...PYTHON, "check.py": "from shop import total\nassert total(10) == 9\n" }],
  [
    "node check.mjs",
    { "a.mjs": CART, "check.mjs": 'import { total } from "./a.mjs";\nif (total(10) !== 9) throw new Error();' },
  ],
])("under the plain script `%s`, what ran comes before what didn't and the script", async (command, files) => {
  const found = await locateFailure(command, placeWith(files));
  expect(found.slice(0, 2).map(({ name }) => name)).toEqual(["total", "rebate"]);
});

test.each(["jest --no-cache", "mocha cart.test.js"])(
  "coverage finds the line under `npm test` with %s",
  async (runner) => {
    const place = placeWith({
      "package.json": JSON.stringify({
        scripts: { test: `NODE_OPTIONS=--no-warnings ${resolve("node_modules/.bin", runner)}` },
      }),
      "cart.js": `${CART.replaceAll("export ", "")}module.exports = total;\n`,
      "cart.test.js": `const [assert, total] = [require("assert"), require("./cart.js")];
it("many", () => assert.equal(total(10), 9));
it("one", () => assert.equal(total(1), 1));`,
    });
    const [first] = await locateFailure("npm test", place);
    expect([first.name, first.why, numbersOf(first)]).toEqual(["rebate", "only failing tests run it", [3, 1, 2]]);
  },
);

test("a program that a test starts counts as a part of that test", async () => {
  const place = placeWith({
    "cart.mjs": `${CART}if (total(Number(process.argv[2])) !== Number(process.argv[3])) process.exit(1);\n`,
    "cart.test.cjs": `const run = (...args) => () => void require("child_process").execFileSync("node", ["cart.mjs", ...args]);
require("node:test")("many", run("10", "9"));
require("node:test")("one", run("1", "1"));`,
  });
  const [first] = await locateFailure("node --test", place);
  expect([first.name, first.why, numbersOf(first)[0]]).toEqual(["rebate", "only failing tests run it", 3]);
});

test("a test that crashes its process counts as failed", async () => {
  const place = placeWith({
    "cart.mjs": CART,
    "cart.test.mjs": `import test from "node:test";
import { total } from "./cart.mjs";
test("one", () => void total(1));
test("many", () => process.exit(total(10) === 9 ? 0 : 1));`,
  });
  expect((await locateFailure("node --test", place))[0]).toMatchObject({
    name: "rebate",
    why: "only failing tests run it",
  });
});

test("in a function of 500 lines, the branch that only the failing test takes comes first", async () => {
  const branches = Array.from({ length: 250 }, (_, n) => `    if n == ${n}:\n        return ${n === 200 ? 0 : n}\n`);
  const place = placeWith({
    "a.py": `def same(n):\n${branches.join("")}`,
    "test_a.py":
      "from a import same\ndef test_a():\n    assert same(200) == 200\ndef test_b():\n    assert same(249)\n",
  });
  const [first] = await locateFailure("python3 -m pytest", place);
  expect([first.name, numbersOf(first)[0], first.lines.length]).toEqual(["same", 403, 202]);
});

test("what a script prints comes back masked", async () => {
  const value = ["made", "up", "value", "123456"].join("-");
  const { rerun } = await failureOf("false", placeWith({ a: `a ${value} b` }, secretFilter({ values: [value] })));
  const output = await rerun("cat a", 30);
  expect(output).toMatch(/^a .+ b$/);
  expect(output).not.toContain(value);
});

test("what the environment already loads still loads", async () => {
  const mark = join(tempFolder(), "mark");
  const own = tempFolder({
    "sitecustomize.py": `open(${JSON.stringify(mark)}, "a").write("python")`,
    "pre.cjs": `require("fs").appendFileSync(${JSON.stringify(mark)}, " node")`,
  });
  vi.stubEnv("PYTHONPATH", own);
  vi.stubEnv("NODE_OPTIONS", `--require ${own}/pre.cjs`);
  const { rerun } = await failureOf("false", placeWith({}));
  await rankByCoverage({ command: "python3 -c pass; node -e 0" }, rerun);
  expect(readFileSync(mark, "utf8")).toBe("python node");
});

test("a check that never ends is stopped with all that it started, and what it ran is ranked", async () => {
  const place = placeWith({
    "a.py": "def spin():\n    while True:\n        pass\n",
    "test_a.py": "import a\na.spin()\n",
  });
  const { rerun } = await failureOf("false", place);
  const covered = await rankByCoverage(
    { command: "timeout 600 sleep 600 & echo $! > pid; python3 test_a.py" },
    rerun,
    2,
  );
  expect(covered).toMatchObject([{ path: "a.py" }]);
  await expect.poll(() => isRunning(readFileSync(join(place.workspace, "pid"), "utf8"))).toBe(false);
});

test("in a slow suite the failing test runs first, and the one that is cut off cleans up and is not blamed", async () => {
  const place = placeWith({
    ...PYTHON,
    "tests/test_a.py": `import os, time, pytest
from shop.rates import unused

@pytest.fixture
def scratch():
    open("scratch", "w").close()
    yield
    os.rename("scratch", "cleaned")

def test_slow(scratch):
    unused()
    time.sleep(600)
`,
  });
  const { failure, rerun } = await failureOf("PYTHONPATH=src python3 -m pytest tests/test_shop.py", place);
  const covered = await rankByCoverage({ ...failure, command: "PYTHONPATH=src python3 -m pytest" }, rerun, 8);
  expect([covered[0].path, numbersOf(covered[0])]).toEqual(["src/shop/rates.py", [3, 2]]);
  expect(existsSync(join(place.workspace, "scratch"))).toBe(false);
});

test("one possible definition costs no run", async () => {
  const place = placeWith({ "a.py": "def f():\n    return 1\n", "test.py": "from a import *\nassert f() == 2\n" });
  const { failure, rerun, scripts } = await failureOf("python3 test.py", place);
  expect(labels(await locateFromFailure(failure, rerun, place))).toEqual(["f in a.py"]);
  expect(scripts).toEqual([]);
});

const GO = {
  "cart.go": "package a\nfunc Total(n int) int {\n\treturn n\n}\nfunc Other() {\n}\n",
  "rates.go": "package a\nfunc rebate() int {\n\treturn 1\n}\nfunc tax() int {\n\treturn 1\n}\n",
  "cart_test.go": "package a\nfunc TestMany(t *testing.T) {\n\tif Total(10) != 9 { t.Fail() }\n}\n",
};

test("elsewhere the frames, the failing line's names and the last change rank, with no second run", async () => {
  const place = placeWith(GO);
  const { rerun, scripts } = await failureOf("false", place);
  const git = (...args) =>
    execFileSync("git", ["-c", "user.name=a", "-c", "user.email=a@b.invalid", ...args], { cwd: place.workspace });
  git("init", "-q");
  git("add", ".");
  git("commit", "-qm", "first");
  const ask = async (output, report) =>
    labels(await locateFromFailure({ command: "go test", output, report, task: "Fix it." }, rerun, place));
  expect(await ask("cart_test.go:3: wrong")).toEqual(["Total in cart.go"]);

  writeFileSync(join(place.workspace, "rates.go"), GO["rates.go"].replace("1", "2"));
  expect(await ask("cart_test.go:3: wrong")).toEqual(["Total in cart.go", "rebate in rates.go"]);
  git("commit", "-qam", "second");
  expect(await ask("cart_test.go:3: wrong")).toEqual(["Total in cart.go", "rebate in rates.go"]);

  const frames = [{ path: "rates.go", line: 6 }];
  expect((await ask("", { failures: [{ id: "A", message: "panic", frames }] }))[0]).toBe("tax in rates.go");
  expect(scripts.join()).not.toContain("go test");
});
