import { expect, test } from "vitest";
import { listedSchema } from "../../src/core/calls.js";
import { outputCharsFor } from "../../src/tools/output/limits.js";
import { listWorkspace } from "../../src/workspace/listing.js";
import { Fixture, failure, lightFixture, manyFiles, numberedLines } from "./fixture.js";

const code = (count: number): string =>
  Array.from({ length: count }, (_, at) => `    const value${at} = compute(${at}, options.limit) + offset;\n`).join("");

test("the limit on output follows the context", () => {
  expect([2048, 8192, 32_768, 65_536, 1e6].map(outputCharsFor)).toEqual([2048, 8000, 24_576, 49_152, 100_000]);
});

test("at 64K a file of 700 lines and a diff of 15 KB arrive whole, and searches show more", async () => {
  const diff = `+error handling\n${"+    0,\n".repeat(30)}`.repeat(60).trimEnd();
  const box = lightFixture({ a: code(700), diff, ...manyFiles(150, (at) => `d/${at}.txt`, "hit\n") });
  expect((await box.run("read", { path: "a" })).output).toBe(code(700));
  expect((await box.run("read", { path: "a", numbered: true })).output).toMatch(/^1\t {4}const.*\n700\t.*;$/s);
  expect((await box.run("shell", { command: "cat diff" })).output).toBe(`${diff}\n[exit code 0]`);
  expect((await box.run("search", { pattern: "hit" })).output.split("\n")).toHaveLength(150);
  expect((await box.run("glob", { pattern: "d/*" })).output.split("\n")).toHaveLength(150);
});

test("every argument is listed, and every terse one is still taken", () => {
  const terse = new Fixture().toolbox.specs;
  for (const [at, spec] of lightFixture().toolbox.specs.slice(0, terse.length).entries()) {
    const { escaped: _escaped, ...released } = terse[at].schema.properties;
    expect(listedSchema(spec)).toMatchObject({ properties: released, required: terse[at].schema.required });
  }
});

test("numbered pages fit the limit and add up to the file", async () => {
  const box = lightFixture({ a: numberedLines(1200) }, { maxOutputChars: 3000 });
  let seen = "";
  for (let offset: string | undefined = "1"; offset; ) {
    const { output } = await box.run("read", { path: "a", offset: Number(offset), numbered: true });
    seen += output.slice(0, output.lastIndexOf("["));
    offset = /offset (\d+)/.exec(output)?.[1];
  }
  expect(seen).toBe(numberedLines(1200).replace(/^line (\d+)/gm, "$1\t$&"));
});

test("results carry no hints for small models", async () => {
  const box = lightFixture({ "a.py": "def f(): pass\nf()\n", "test_a.py": "import a\n", log: "default env prefix" });
  expect((await box.run("read", { path: "test_a.py" })).output).toBe("import a\n");
  expect((await box.run("glob", { pattern: "a.*" })).output).toBe("a.py");
  expect((await box.run("search", { pattern: "def resolve_env_prefix" })).output).toBe("No matches.");
  expect((await box.run("symbols", { name: "f" })).output).toBe("a.py:1:def f(): pass");
});

test("search takes a glob", async () => {
  const box = lightFixture({ "a.ts": "hit", "src/x/b.ts": "hit", "src/c.py": "hit", "node_modules/d.ts": "hit" });
  const found = async (glob: string, path?: string) => (await box.run("search", { pattern: "hit", glob, path })).output;
  expect(await found("*.ts")).toBe("a.ts:1:hit\nsrc/x/b.ts:1:hit");
  expect(await found("!*.ts")).toBe("src/c.py:1:hit");
  expect(await found("./src/**/*.{ts,js}")).toBe("src/x/b.ts:1:hit");
  expect(await found("x/*.ts", "src")).toBe("src/x/b.ts:1:hit");
  expect(await found("src/*.py", "src")).toBe("src/c.py:1:hit");
  expect(await found("**")).not.toContain("node_modules");
  expect(await found("*.rs")).toMatch(/^No matches in the files/);
  expect(await found("[a")).toMatch(/glob is not valid/);
});

test("search gives lines of context once each", async () => {
  const box = lightFixture({ a: numberedLines(9), b: "x\nline 2\n" });
  expect((await box.run("search", { pattern: "line [249]", context: 1 })).output.split("\n")).toEqual([
    ...["a-1-line 1", "a:2:line 2", "a-3-line 3", "a:4:line 4", "a-5-line 5"],
    ...["--", "a-8-line 8", "a:9:line 9", "--", "b-1-x", "b:2:line 2"],
  ]);
});

test("edit replaces every match, once", async () => {
  const box = lightFixture({ a: "f(x)\r\n".repeat(12), b: "aaa" });
  const rename = { path: "a", old: "f(x)", new: "g()\nf(x)" };
  expect(await box.run("edit", rename)).toMatchObject(failure("or set all"));
  expect((await box.run("edit", { ...rename, all: true })).output).toMatch(/in 12 places, at lines 1, 2, .*10, …/);
  expect((await box.run("edit", { ...rename, all: true })).output).toContain("already applied");
  expect(box.text("a")).toBe("g()\r\nf(x)\r\n".repeat(12));
  await box.run("edit", { path: "b", old: "aa", new: "$&", all: true });
  expect(box.text("b")).toBe("$&a");
  expect(await box.run("edit", { path: "b", old: "z", new: "y", all: true })).toMatchObject(failure("not found"));
});

test.each([
  ["docs", "md", "src"],
  ["adr", "md", "mypackage"],
  ["benchmarks", "js", "mypackage"],
  ["addons", "js", "lib"],
])("the listing opens source before %s", async (other, extension, source) => {
  const files = {
    ...manyFiles(29, (at) => `${other}/${at}.${extension}`),
    ...manyFiles(15, (at) => `${source}/m/${at}.py`),
  };
  const listed = (await listWorkspace(new Fixture(files).root)).split("\n");
  expect(listed).toContain(`${source}/m/14.py`);
  expect(listed).toContain(`${other}/`);
});
