import { existsSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { curb } from "../support/cli.js";
import { benchFolder, isRunning, SOLVE, script } from "./support.js";

test("a command gets the prompt untouched, and its crash or timeout is a recorded failure", async () => {
  const prompt = "Say `touch x` $(touch y) \"{server}\" 'now'.";
  const arms = [
    script("argument", `printf '%s %s' "$1" "$2"`, "{prompt}", "{server}/v1"),
    script("input", "cat"),
    script("solver", `sleep 60 & echo $! > "$1/pid"; ${SOLVE}`, "{matrix}"),
    script("crash", `${SOLVE}; echo broken >&2; exit 3`),
    script("slow", `${SOLVE}; sleep 60`),
  ];
  const bench = benchFolder({ prompt, matrix: { arms, timeout: 1, servers: ["http://127.0.0.1:9"] } });
  expect((await bench.run()).code).toBe(0);
  expect(bench.cells()).toMatchObject([
    { solved: false, reply: expect.stringContaining(`${prompt} http://127.0.0.1:9/v1`) },
    { solved: false, reply: expect.stringContaining(prompt) },
    { solved: true, steps: null, completionTokens: null },
    { solved: false, ending: "crash", transcript: [{ kind: "log", text: "broken" }] },
    { solved: false, ending: "timeout" },
  ]);
  expect(isRunning(bench.read("pid"))).toBe(false);
});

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

test("a later run adds arms and tasks, row by row, and keeps the cells that it doesn't ask for", async () => {
  const arms = ["a", "b", "c"].map((name) => script(name, SOLVE));
  const bench = benchFolder({ tasks: ["one", "two"], matrix: { arms } });
  const order = () => bench.cells().map(({ task, arm }) => `${task} ${arm}`);
  expect((await bench.run(["--arms", "a,b"])).code).toBe(0);
  expect(order()).toEqual(["one a", "one b", "two b", "two a"]);

  const { stdout, stderr } = await bench.run(["--arms", "b,c", "--tasks", "ask-port"]);
  expect(stderr).toContain("Resuming: 2 of 6 cells are done.");
  expect(order().slice(4)).toEqual(["one c", "two c", "ask-port b", "ask-port c"]);
  expect(stdout).toMatch(/a +2\/2.*b +2\/2.*c +2\/2.*2 tasks, 2 cells an arm. Left out .*: 2 cells/s);
  expect((await bench.run(["--report-only", "--arms", "b,c"])).stdout).toMatch(/^arm.*\nb +2\/3.*\nc +2\/3/);
  expect(bench.read("out/plot.svg")).toContain("3 tasks, 3 cells an arm.");
  expect(bench.cells()).toHaveLength(8);
  expect(await bench.run(["--arms", "d"])).toMatchObject({ code: 2, stderr: expect.stringContaining("a, b, c") });
});

test("a warm-up comes before each cell and off its clock, and a failed one records nothing", async () => {
  const warmed = (name, source) => ({ ...script(name, "cat $CURB_HOME/warm"), warmUp: ["sh", "-c", source] });
  const arms = [warmed("a", "sleep 1.5; echo warm > $CURB_HOME/warm"), warmed("b", "echo no server >&2; exit 1")];
  const bench = benchFolder({ matrix: { arms, timeout: 1 } });
  expect(await bench.run()).toMatchObject({ code: 1, stderr: expect.stringContaining("failed (no server)") });
  expect(bench.cells()).toMatchObject([{ arm: "a", ending: "reply", reply: "warm" }]);
});

test("no file of results names a folder of this machine", async () => {
  const source = 'rm answer.txt; pwd; echo "$@" $HOME >&2';
  const arm = { name: "a", command: ["/bin/sh", "-c", source, tmpdir(), "{home}", "{matrix}"] };
  const bench = benchFolder({ matrix: { arms: [arm] } });
  await bench.run([], { HOME: bench.home });
  expect(bench.cells()).toMatchObject([
    {
      reply: "<workspace>",
      reason: expect.stringContaining("<tmp>/curb-check-"),
      transcript: [{ text: "<state> <matrix> <home>" }],
    },
  ]);
  for (const name of ["results.json", "results.csv", "report.html", "plot.svg"]) {
    expect(bench.read(`out/${name}`), name).not.toMatch(new RegExp(`${tmpdir()}|/bin/sh`));
  }
});

test("with no terminal and no --yes nothing runs", async () => {
  const { cwd } = benchFolder({ matrix: { tasks: ["tasks/*"], arms: [script("a", SOLVE)] } });
  const { code, stderr } = await curb(["bench", "--matrix", "matrix.json"], { cwd });
  expect([code, stderr]).toEqual([2, expect.stringMatching(/^curb: .*shell commands.*--yes.*\n$/)]);
  expect(existsSync(join(cwd, "curb-bench"))).toBe(false);
});
