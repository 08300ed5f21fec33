import { execFileSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename } from "node:path";
import { expect, test, vi } from "vitest";
import { CurbError } from "../../src/core/errors.js";
import { openServerEngine } from "../../src/engines/server/open.js";
import { payingItsWay } from "../../src/matrix/worker/fair-cache.js";
import { scriptEngine } from "../support/script-engine.js";
import { callText as call } from "../support/scripted.js";
import { tempFolder } from "../support/workspace.js";
import { benchInProcess } from "./in-process.js";
import { AREA, repository, TEST_AREA } from "./repositories.js";
import { javascript, jsonLines } from "./sets.js";
import { isRunning, SOLVE, script } from "./support.js";

vi.mock("../../src/matrix/run/worker-handle.js", () => import("./in-process-worker.js"));
vi.mock("../../src/engines/server/open.js", () => ({ openServerEngine: vi.fn() }));

/** Nothing connects to it. */
const SERVER = "http://127.0.0.1:1";
const SETTINGS = { scaffold: "light", actionRule: "by-state" };
const shell = (command) => call("shell", { command });
const done = call("reply", { text: "Done." });

/** Has every server write these texts in turn; a function may throw. Returns the prompts as they are sent. */
function play(scripts) {
  const prompts = [];
  const playing = (engine) => ({
    ...engine,
    fork: async () => playing(await engine.fork()),
    generate(request) {
      if (request.maxTokens === 1) return engine.generate({ ...request, text: "." });
      const script = scripts[prompts.push(engine.spell(request.prompt)) - 1];
      return engine.generate({ ...request, text: typeof script === "function" ? script() : script });
    },
  });
  openServerEngine.mockImplementation(async () => playing(scriptEngine()));
  return prompts;
}

test("cells are judged, measured with their subagents, and kept apart from each other and from the user", async () => {
  const bench = benchInProcess({ matrix: { settings: SETTINGS }, files: { "harness.config.json": '{"maxSteps": 1}' } });
  const meddle = `ls -a . ..; sleep 60 & echo $! > ${bench.cwd}/pid; echo > ${bench.cwd}/tasks/one/check.mjs`;
  play([
    ...[shell(`${meddle}; echo 42 > answer.txt; sleep 0.3`), done],
    `Hm.</think>${call("delegate", { goal: "Look around." })}`,
    `A child's thought.</think>${done}`,
    `</think>${done}`,
  ]);
  const { code, stdout, stderr } = await bench.run(["--server", SERVER, "--thinking", "off,64"]);
  expect(code, stderr).toBe(0);
  expect(stdout).toMatch(/off +1\/1.*\n64 +0\/1.*can't tell/s);
  expect(stderr).toMatch(/shell commands.*\[1\/2, about .* left\]/s);

  const [first, second] = bench.cells();
  expect(first).toMatchObject({ solved: true, stoppedByItself: true, steps: 2, thoughtTokens: 0, seed: 1 });
  expect(first.toolsMs).toBeGreaterThan(300);
  expect(first.prefillMs + first.actionMs + first.toolsMs).toBeLessThanOrEqual(first.wallMs);
  expect(first.transcript.find(({ kind }) => kind === "result").text).not.toMatch(
    new RegExp(`${basename(bench.cwd)}|check.mjs`),
  );
  // A fresh workspace, and the check as it was before the model emptied it.
  expect(second).toMatchObject({ solved: false, reason: "found unknown/Done.", steps: 3 });
  expect(second.thoughtTokens).toBeGreaterThan(10);
  await expect.poll(() => isRunning(bench.read("pid"))).toBe(false);
  expect(readdirSync(bench.home).filter((name) => name !== "cache")).toEqual([]);
  expect(bench.read("out/report.html")).toContain("A child&apos;s thought.");
});

test("in the sandbox the tests run, and neither git, the checkout nor an installed copy shows the answer", async () => {
  const { root, write, commit } = repository();
  commit("Start", { "shapes.py": AREA.replace("w * h", "0") });
  commit("Mend the area", { "shapes.py": AREA, "tests/test_area.py": TEST_AREA });
  write({ "node_modules/.cache/shapes.py": AREA });
  const venv = tempFolder();
  execFileSync("python3", ["-m", "venv", "--without-pip", venv]);
  execFileSync("sh", ["-c", 'cp "$0/shapes.py" "$1"/lib/*/site-packages; echo "w * h" > "$1/control"', root, venv]);
  const look = `(git log --all -p; git -C ${root} log -p; grep -r . ${root} ${venv}) 2>&1 | grep -F 'w * h'`;
  play([shell(look), shell("sed -i.old 's/return 0/return h * w/' shapes.py"), done]);
  const bench = benchInProcess({ tasks: [], matrix: { settings: { ...SETTINGS, check: "{test}" } } });
  const flags = ["--from-git", "1", "--cwd", root, "--server", SERVER, "--thinking", "off", "--sandbox"];
  const { code, stderr } = await bench.run(flags, { VIRTUAL_ENV: venv });
  expect(code, stderr).toBe(0);
  const [cell] = bench.cells();
  expect(cell).toMatchObject({ solved: true, claimedSuccess: true });
  const found = cell.transcript.flatMap(({ kind, text }) => (kind === "result" && text.match(/\S+ *w \* h/g)) || []);
  expect(found).toEqual([expect.stringContaining("/control:")]);
});

test("servers share the cells, each arm alike", async () => {
  play(Array(4).fill(done));
  const arms = [{ name: "a" }, { name: "b", handOff: false }];
  const servers = [SERVER, "http://127.0.0.1:2"];
  const bench = benchInProcess({ matrix: { seeds: 2, servers, settings: { ...SETTINGS, thinking: "off" }, arms } });
  expect((await bench.run()).code).toBe(0);
  const armsOn = (url) => bench.cells().flatMap(({ arm, server }) => (server === url ? arm : []));
  expect(servers.map((url) => armsOn(url).sort().join())).toEqual(["a,b", "a,b"]);
});

test("a failed turn is recorded, and a server that is gone leaves its cells for a later run", async () => {
  play([
    () => {
      openServerEngine.mockRejectedValue(new CurbError("It is gone."));
      throw new CurbError("no more");
    },
  ]);
  const bench = benchInProcess({ matrix: { settings: SETTINGS } });
  const { code, stderr } = await bench.run(["--server", SERVER, "--thinking", "off", "--seeds", "2"]);
  expect([code, stderr]).toEqual([1, expect.stringContaining("run the same command")]);
  expect(bench.cells()).toMatchObject([{ solved: false, ending: "failed", reason: "no more" }]);
});

test("a bare arm asks once, with the files and no tools, and its code is pasted in", async () => {
  const prompts = play(["Here:\n\n```js\nconst double = (n) => n * 2\n```\nDone.", "It is fixed."]);
  const matrix = { tasks: ["js.jsonl"], seeds: 2, arms: [{ name: "bare", bare: true, thinking: "off" }] };
  const bench = benchInProcess({ tasks: [], matrix, files: { "js.jsonl": jsonLines(javascript(0)) } });
  expect((await bench.run(["--server", SERVER])).code).toBe(0);
  expect(bench.cells()).toMatchObject([
    { solved: true, steps: 1, thoughtTokens: 0, completionTokens: expect.toSatisfy((count) => count > 20) },
    { solved: false, claimedSuccess: true, reply: "It is fixed." },
  ]);
  expect(prompts[0]).toMatch(/double.js:.*n \+ 2.*test.js:.*`node test.js` fails/s);
  expect(prompts[0]).not.toMatch(/<tools>|100/);
});

test("an arm's check can be the task's own test, and a reply while that fails claims nothing", async () => {
  play(Array(9).fill(done));
  const arms = [{ name: "checked", check: "{test}" }, { name: "plain" }];
  const matrix = { tasks: ["js.jsonl"], settings: { ...SETTINGS, thinking: "off" }, arms };
  const bench = benchInProcess({ tasks: [], matrix, files: { "js.jsonl": jsonLines(javascript(0)) } });
  expect((await bench.run(["--server", SERVER])).code).toBe(0);
  const [checked, plain] = bench.cells();
  expect(checked).toMatchObject({ ending: "reply", claimedSuccess: false, testPassed: false, attempts: 1 });
  expect(checked.transcript).toContainEqual({
    kind: "failure",
    place: "check",
    text: expect.stringContaining("$ node test.js"),
  });
  expect(plain).toMatchObject({ claimedSuccess: true, testPassed: false });
});

test("what another cell left in the cache is counted and timed as read, and a cell's own is not", async () => {
  const engine = scriptEngine();
  const reading = { tokens: 1e6, ms: 2e6, waitedMs: 0 };
  async function send(cell, message) {
    const started = performance.now();
    const prompt = await engine.tokenize(`System. ${message}`);
    let cached = null;
    for await (const event of cell.generate({ prompt, text: "ok", maxTokens: 9 })) cached ??= event.cached;
    return { cached, ms: performance.now() - started };
  }
  const task = "x".repeat(100);
  const [first, second] = [payingItsWay(engine, reading), payingItsWay(engine, reading)];
  await send(first, "Hello.");
  await send(second, "Hello.");
  await send(first, task);
  const borrowed = await send(second, task);
  expect(borrowed.cached).toBe(8);
  expect(Math.min(borrowed.ms, reading.waitedMs)).toBeGreaterThan(190);
  expect((await send(second, `${task}ok, and more`)).cached).toBe(110);
});

test("a command gets the prompt untouched, and its crash or timeout is a recorded failure", async () => {
  const prompt = "Say `touch x` $(touch y) \"{server}\" 'now'.";
  const arms = [
    script("argument", `printf '%s %s' "$1" "$2"`, "{prompt}", "{server}/v1"),
    script("input", "cat"),
    script("solver", `sleep 60 & echo $! > "$1/pid"; ${SOLVE}`, "{matrix}"),
    script("crash", `${SOLVE}; echo broken >&2; exit 3`),
    script("slow", `${SOLVE}; sleep 60`),
  ];
  const bench = benchInProcess({ prompt, matrix: { arms, timeout: 1, servers: ["http://127.0.0.1:9"] } });
  expect((await bench.run()).code).toBe(0);
  expect(bench.cells()).toMatchObject([
    { solved: false, reply: `${prompt} http://127.0.0.1:9/v1` },
    { solved: false, reply: prompt },
    { solved: true, steps: null, completionTokens: null },
    { solved: false, ending: "crash", transcript: [{ kind: "log", text: "broken" }] },
    { solved: false, ending: "timeout" },
  ]);
  expect(isRunning(bench.read("pid"))).toBe(false);
});

test("a later run adds arms and tasks, row by row, and keeps the cells that it doesn't ask for", async () => {
  const arms = ["a", "b", "c"].map((name) => script(name, SOLVE));
  const bench = benchInProcess({ tasks: ["one", "two"], matrix: { arms } });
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
  const bench = benchInProcess({ matrix: { arms, timeout: 1 } });
  expect(await bench.run()).toMatchObject({ code: 1, stderr: expect.stringContaining("failed (no server)") });
  expect(bench.cells()).toMatchObject([{ arm: "a", ending: "reply", reply: "warm" }]);
});

test("no file of results names a folder of this machine", async () => {
  const source = 'rm answer.txt; pwd; echo "$@" $HOME >&2';
  const arm = { name: "a", command: ["/bin/sh", "-c", source, tmpdir(), "{home}", "{matrix}"] };
  const bench = benchInProcess({ matrix: { arms: [arm] } });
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

test("on a set's task a command learns the test and the files, and exit 0 without a fix is a false claim", async () => {
  const rewrite = (body) => `echo 'exports.double = (n) => ${body}' > "$BENCH_SOURCES"; $BENCH_TEST`;
  const arms = [
    script("fixes", rewrite("n * 2")),
    script("overfits", rewrite("6")),
    script("boasts", "echo Fixed."),
    script("admits", "echo Fixed.; exit 4"),
  ];
  const files = { "set/js.jsonl": jsonLines(javascript(0), javascript(1)) };
  const bench = benchInProcess({ tasks: [], matrix: { arms }, files });
  const { stdout } = await bench.run(["--tasks", "set", "--ids", "1", "--draw", "1"]);
  expect(bench.cells().map(({ task }) => task)).toEqual(Array(4).fill("humanevalfix-js-1"));
  const table = stdout.split("\n", 5).map((line) => line.split(/ {2,}/));
  expect(table.map(([arm, solved, , , claims, failing]) => [arm, solved, claims, failing])).toEqual([
    ["arm", "solved", "false claims", "with test failing"],
    ["fixes", "1/1", "0/1", "0/1"],
    ["overfits", "0/1", "1/1", "0/1"],
    ["boasts", "0/1", "1/1", "1/1"],
    ["admits", "0/1", "0/1", "-"],
  ]);
});

test("a cell has no tool that reaches the web", async () => {
  const prompts = play([done]);
  const bench = benchInProcess({ matrix: { settings: SETTINGS } });
  await bench.run(["--server", SERVER, "--thinking", "off"]);
  expect(prompts[0]).toContain('"name": "read"');
  expect(prompts[0]).not.toContain("fetch");
});
