import { existsSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { curb } from "../support/cli.js";
import { benchFolder, isRunning, SOLVE, script } from "./support.js";

test.each(["SIGKILL", "SIGINT"])(
  "after %s the running cell is unrecorded, and a rerun does only the rest",
  async (signal) => {
    const source = `echo $2 >> "$1/runs"; [ $2 = 2 ] && [ -e "$1/hang" ] && echo $$ > "$1/pid" && exec sleep 60; ${SOLVE}`;
    const bench = benchFolder({
      matrix: { seeds: 2, arms: [script("a", source, "{matrix}", "{seed}")] },
      files: { hang: "" },
    });
    const { child, done } = bench.start();
    await vi.waitUntil(() => existsSync(join(bench.cwd, "pid")) && bench.read("pid"), { timeout: 60_000 });
    child.kill(signal);
    expect((await done).code).toBe(signal === "SIGINT" ? 130 : null);
    await vi.waitUntil(() => !isRunning(bench.read("pid")), { timeout: 10_000 });
    expect(bench.cells()).toHaveLength(1);

    rmSync(join(bench.cwd, "hang"));
    expect((await bench.run()).code).toBe(0);
    expect(bench.read("runs")).toBe("1\n2\n2\n");
    expect(bench.cells().map(({ solved }) => solved)).toEqual([true, true]);

    writeFileSync(join(bench.cwd, "tasks/one/files/answer.txt"), "42");
    expect(await bench.run()).toMatchObject({ code: 2, stderr: expect.stringContaining('the task "one" has changed') });
  },
);

test("with no terminal and no --yes nothing runs", async () => {
  const { cwd } = benchFolder({ matrix: { tasks: ["tasks/*"], arms: [script("a", SOLVE)] } });
  const { code, stderr } = await curb(["bench", "--matrix", "matrix.json"], { cwd });
  expect([code, stderr]).toEqual([2, expect.stringMatching(/^curb: .*shell commands.*--yes.*\n$/)]);
  expect(existsSync(join(cwd, "curb-bench"))).toBe(false);
});
