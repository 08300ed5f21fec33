import { execFile, execFileSync } from "node:child_process";
import { cpSync, existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { afterAll, describe, expect, test } from "vitest";

const root = fileURLToPath(new URL("../../bench/tasks", import.meta.url));
const names = readdirSync(root, { withFileTypes: true })
  .filter((entry) => entry.isDirectory())
  .map((entry) => entry.name);
const temp = mkdtempSync(join(tmpdir(), "curb-tasks-"));
afterAll(() => rmSync(temp, { recursive: true, force: true }));

/** Copies a task out of the repository, as a user would, and gives it a fresh workspace. */
function start(name: string) {
  const base = mkdtempSync(join(temp, `${name}-`));
  const workspace = join(base, "workspace");
  const part = (path: string) => join(base, "task", path);
  const overlay = (path: string) => existsSync(part(path)) && cpSync(part(path), workspace, { recursive: true });
  cpSync(join(root, name), part("."), { recursive: true });
  mkdirSync(workspace);
  overlay("files");
  const node = (script: string, input = "") =>
    new Promise<{ status: number | null; stdout: string; stderr: string }>((resolve) => {
      const child = execFile(process.execPath, [script], { cwd: workspace, timeout: 30_000 }, (_, stdout, stderr) =>
        resolve({ status: child.exitCode, stdout, stderr }),
      );
      // Most checks exit without reading the reply.
      child.stdin?.on("error", () => {}).end(input);
    });
  return {
    node,
    check: (reply = "") => node(part("check.mjs"), reply),
    write: (path: string, text: string) => writeFileSync(join(workspace, path), text),
    /** Applies the reference solution and returns its reply. */
    solve() {
      overlay("solution");
      if (existsSync(part("solution.sh"))) execFileSync("sh", ["-e", part("solution.sh")], { cwd: workspace });
      return existsSync(part("solution.md")) ? readFileSync(part("solution.md"), "utf8") : "";
    },
  };
}

const failed = { status: 1, stdout: expect.stringMatching(/\S/) };

test("the README lists every task", () => {
  const rows = readFileSync(join(root, "README.md"), "utf8").matchAll(/^\| `(\S+)` .*\| (?:easy|medium|hard) /gm);
  expect([...rows].map((row) => row[1]).sort()).toEqual([...names].sort());
  expect(names.length).toBeGreaterThanOrEqual(24);
});

describe.concurrent.each(names)("%s", (name) => {
  test("fails untouched and passes on the reference solution", async () => {
    expect(readFileSync(join(root, name, "prompt.md"), "utf8")).toMatch(/\S/);
    const task = start(name);
    expect(await task.check()).toMatchObject(failed);
    const result = await task.check(task.solve());
    expect(result.status, result.stdout + result.stderr).toBe(0);
  });

  if (name.startsWith("bug-")) {
    test("has a visible test that the fix turns green, and that can't be emptied instead", async () => {
      const cheat = start(name);
      expect((await cheat.node("test.mjs")).status).toBe(1);
      cheat.write("test.mjs", "");
      expect(await cheat.check()).toMatchObject(failed);
      const fixed = start(name);
      fixed.solve();
      expect((await fixed.node("test.mjs")).status).toBe(0);
    });
  }
});

test.concurrent.each([
  ["ask-port", "8140, 9273 or 5439", "It listens on port **9273**."],
  ["ask-definition", "src/format.mjs\nsrc/prices.mjs\nsrc/helpers.mjs", "It is in `./src/helpers.mjs`."],
  ["ask-unused-export", "Answer:\ntruncate\nsqueeze", "slugify calls squeeze.\n\n**Answer:** `truncate`"],
  ["ask-effective-timeout", "Answer: 12250 or 45250", "The 45 is unused.\nAnswer: 12,250 ms"],
  ["think-access-rules", "Answer: 1, 2, 3, 4, 5, 6, 7, 8, 9, 10", "1 is denied.\nAnswer: 10, 8, 7, 5 and 2."],
  ["think-build-schedule", "Answer: 23, 24 or 25", "It takes 24 minutes."],
])("%s rejects a list of candidates and accepts other wording", async (name, list, reworded) => {
  const task = start(name);
  expect(await task.check(list)).toMatchObject(failed);
  expect((await task.check(reworded)).status).toBe(0);
});

test("code that exits with 0 before it is judged fails", async () => {
  const task = start("bug-average");
  task.write("stats.mjs", "process.exit(0);");
  expect(await task.check()).toMatchObject(failed);
});
