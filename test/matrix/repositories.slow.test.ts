import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import fastGlob from "fast-glob";
import { expect, test, vi } from "vitest";
import { benchInProcess } from "./in-process.js";
import { AREA, bug, localIndex, patchOf, repository, TEST_AREA } from "./repositories.js";
import { edit, jsonLines } from "./sets.js";
import { script } from "./support.js";

vi.mock("../../src/matrix/run/worker-handle.js", () => import("./in-process-worker.js"));

const SOURCE = "src/shapes/area.py";
const verdicts = (bench) => Object.fromEntries(bench.cells().map(({ arm, solved }) => [arm, solved]));
const replyOf = (bench, name) => bench.cells().find(({ arm }) => arm === name).reply;
const tasksOf = (bench) => JSON.parse(bench.read("out/results.json")).setup.tasks;
/** Every file's path, size and time of change. */
const stamps = (root) =>
  fastGlob
    .sync("**", { cwd: root, dot: true, onlyFiles: false, followSymbolicLinks: false, stats: true })
    .map(({ path, stats }) => [path, stats.size, stats.ctimeMs])
    .join("\n");

test("CanItEdit's tests stay hidden, and a task that passes unedited is left out", async () => {
  const arms = [
    script("adds", "ls; printf '\\ndef triple(n): return 3 * n' >> main.py"),
    script("exits", "echo 'raise SystemExit' > main.py"),
  ];
  const rows = [edit(1), edit(2, { tests: "assert double(1) == 2" }), edit(3)];
  const bench = benchInProcess({ tasks: [], matrix: { arms }, files: { "set/a.jsonl": jsonLines(...rows) } });
  const { code, stderr } = await bench.run(["--tasks", "./set", "--ids", "1-2"]);
  expect(code, stderr).toBe(0);
  expect(stderr).toContain("canitedit-2 is left out: the judging tests pass with no fix.");
  expect(tasksOf(bench)).toMatchObject([{ name: "canitedit-1", prompt: expect.stringContaining("Add `triple`.") }]);
  expect(verdicts(bench)).toEqual({ adds: true, exits: false });
  expect(replyOf(bench, "adds")).toBe("main.py");
});

test("tasks are built from a release, which is downloaded once and shows the answer nowhere", async () => {
  const { release, env } = localIndex();
  const broken = AREA.replace("w * h", "w + h");
  const issue = {
    instance_id: "me__shapes-7",
    problem_statement: "area adds.",
    patch: patchOf(broken, AREA),
    release: "shapes-1.0",
    labels: ["tests.test_area.Area.test_area"],
  };
  const files = {
    "set/releases.json": JSON.stringify({ "me__shapes.abc": release, "shapes-1.0": release }),
    "set/bugs.jsonl": jsonLines(bug("adds", AREA.replace("w * h", "w + h  # Should multiply.")), {
      ...bug("stale", ""),
      bug_patch: patchOf("other\n", ""),
    }),
    "set/issues.jsonl": jsonLines(issue),
  };
  const look = 'echo "[$BENCH_SOURCES]"; git rev-list --all --count; ruler; grep -rE "[mM]ultipl|w \\* h" ..';
  const arms = [
    script("fixes", `${look}; sed -i.old 's/w + h/w * h/' ${SOURCE}; $BENCH_TEST`),
    script("skips", "echo 'import unittest; raise unittest.SkipTest' > src/shapes/__init__.py"),
  ];
  const bench = benchInProcess({ tasks: [], matrix: { arms }, files });
  const first = await bench.run(["--tasks", "set/bugs.jsonl"], env);
  expect(first.code, first.stderr).toBe(0);
  expect(first.stderr).toMatch(/Downloading shapes-1.0.*swesmith-shapes-stale is left out: its patch doesn't apply/s);
  expect(tasksOf(bench)).toMatchObject([
    { prompt: expect.stringMatching(/^`python -m unittest` fails. Find the bug/) },
  ]);
  expect(verdicts(bench)).toEqual({ fixes: true, skips: false });
  expect(replyOf(bench, "fixes")).toBe("[]\n1\n30 cm");

  const second = await bench.run(["--tasks", "set/issues.jsonl", "--prepare", "ready"], { ...env, PIP_FIND_LINKS: "" });
  const folder = join(bench.cwd, "ready", "swebench-shapes-7");
  expect(second.stdout, second.stderr).toBe(`${folder}\n`);
  const shown = readFileSync(join(folder, "workspace/tests/test_area.py"), "utf8");
  expect([shown.includes("test_area"), shown.includes("test_double")]).toEqual([false, true]);
  const status = (name) => spawnSync(join(folder, name)).status;
  expect([status("test.sh"), status("judge.sh")]).toEqual([0, 1]);
  writeFileSync(join(folder, "workspace", SOURCE), AREA);
  expect(status("judge.sh")).toBe(0);
});

test("a release that needs another Python says which", async () => {
  const release = { package: "shapes", version: "1.0", python: ["3.999"], requirements: [], runner: ["t.py"] };
  const files = { "releases.json": JSON.stringify({ "me__shapes.abc": release }), "a.jsonl": jsonLines(bug("a", "")) };
  const bench = benchInProcess({ tasks: [], files });
  expect(await bench.run(["--tasks", "a.jsonl", "--prepare", "ready"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("shapes-1.0 needs Python 3.999: put python3.999 on PATH."),
  });
});

test("commits become tasks with their node_modules, and the checkout is neither read nor changed", async () => {
  const { root, git, write, commit } = repository();
  const check = (value) =>
    `require(process.env.DEP_TOKEN.slice(0, 3)); process.exitCode = Number(require("lib") !== ${value})`;
  commit("Start", {
    ".gitignore": "node_modules\ndist\n",
    ".env": "PASSWORD=made-up\n",
    "package.json": '{"name": "app"}',
    "lib/index.js": "module.exports = 1",
    "lib/old.js": "",
    "test/a.js": check(1),
  });
  const token = ["ghp", "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"].join("_");
  git("switch", "--quiet", "--create", "work");
  const wanted = commit(`Make it two\n\nUse ${token}\n\nSigned-off-by: A <a@example.com>`, {
    "lib/index.js": 'module.exports = require("./two.js")',
    "lib/two.js": "module.exports = 2",
    "lib/old.js": null,
    "NEWS.md": "It is two.",
    "test/a.js": check(2),
  });
  git("switch", "--quiet", "main");
  git("merge", "--quiet", "--no-ff", "--no-edit", "work");
  const tidy = commit("Tidy", { "lib/two.js": "module.exports = 2;", "test/a.js": `${check(2)};` });
  commit("Only a test", { "test/b.js": "", "NEWS.md": "More." });
  write({
    "node_modules/dep/index.js": "",
    "node_modules/app/two.js": "",
    "node_modules/.cache/two.js": "",
    "dist/two.js": "",
    "lib/index.js": "uncommitted",
  });
  symlinkSync(join(root, "lib"), join(root, "node_modules/lib"));
  const before = stamps(root);

  const arms = [
    script("fixes", "ls -A . lib node_modules node_modules/app/lib | xargs; echo 'module.exports = 2' > lib/index.js"),
    script("empties", ": > test/a.js; echo > node_modules/dep/index.js"),
  ];
  const bench = benchInProcess({ tasks: [], matrix: { arms, variables: ["DEP_TOKEN"] } });
  const flags = ["--from-git", "2", "--cwd", root, "--test", "cd . && node {files}"];
  const { code, stderr } = await bench.run(flags, { DEP_TOKEN: "dep-made-up-91x7" });
  expect(code, stderr).toBe(0);
  expect(stderr).toMatch(new RegExp(`${tidy} is left out: .* no fix.*Only 1 commit could be proved, not 2`, "s"));
  expect(tasksOf(bench)).toMatchObject([
    {
      name: `${basename(root)}-${wanted}`,
      prompt: expect.stringMatching(/^`cd . && node test\/a.js` fails.*\n\nMake it two\n\nUse \[secret\]$/),
    },
  ]);
  expect(verdicts(bench)).toEqual({ fixes: true, empties: false });
  expect(replyOf(bench, "fixes")).toBe(
    ".: .git .gitignore lib node_modules package.json test lib: index.js old.js node_modules: app dep lib node_modules/app/lib: index.js old.js",
  );
  expect(stamps(root)).toBe(before);
  expect((await bench.run(["--from-git", "1", "--cwd", root])).stderr).toContain("give the command with --test");
});

test("an editable install leads to the task's files, and an installed copy is gone", async () => {
  const { root, write, commit } = repository();
  const code = (text) => ({ "python/shapes.py": `import ruler, units\n${text}`, "units/__init__.py": "" });
  commit("Start", { ".gitignore": ".venv\n", ...code(AREA.replace("w * h", "0")) });
  commit("Multiply", { ...code(AREA), "tests/test_area.py": TEST_AREA });
  execFileSync("python3", ["-m", "venv", "--without-pip", join(root, ".venv")]);
  const site = `.venv/lib/${readdirSync(join(root, ".venv/lib"))[0]}/site-packages`;
  write({
    [`${site}/__editable__.shapes.pth`]: `${root}/python\n`,
    [`${site}/ruler.py`]: "",
    [`${site}/units/__init__.py`]: "",
  });
  const before = stamps(root);
  const look = "cd tests; python -c 'import shapes, units; print(shapes.__file__, units.__file__)'; cd ..";
  const arms = [script("fixes", `${look}; ls .venv/lib/*/*/units; sed -i.old 's/return 0/return w * h/' python/*.py`)];
  const bench = benchInProcess({ tasks: [], matrix: { arms } });
  const { code: exit, stderr } = await bench.run(["--from-git", "1", "--cwd", root], { VIRTUAL_ENV: "" });
  expect(exit, stderr).toBe(0);
  expect(bench.cells()).toMatchObject([
    { solved: true, testPassed: true, reply: "<workspace>/python/shapes.py <workspace>/units/__init__.py" },
  ]);
  expect(stamps(root)).toBe(before);
});

test.each([
  [["--from-git", "1"], "has no git history"],
  [["--from-git", "0"], "--from-git has a bad value"],
  [["--from-git", "1", "--draw", "1"], 'leave out "draw"'],
  [["--test", "npm test"], "--test is the command for --from-git"],
])("%j is refused", async (args, message) => {
  const bench = benchInProcess({ tasks: [] });
  expect(await bench.run(args)).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
  expect(existsSync(join(bench.cwd, "out"))).toBe(false);
});
