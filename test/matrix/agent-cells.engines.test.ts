import { existsSync, readdirSync } from "node:fs";
import { basename, join } from "node:path";
import { fileURLToPath } from "node:url";
import { afterAll, expect, test } from "vitest";
import { scriptedServer } from "../support/cli.js";
import { startLlamaServer } from "../support/llama-server.js";
import { callText as call } from "../support/scripted.js";
import { writeThinker } from "../support/thinker.js";
import { benchFolder, isRunning } from "./support.js";

const modelPath = await writeThinker("qwen3");
const template = fileURLToPath(new URL("../../bench/matrices/smollm3-tools.jinja", import.meta.url));
const server = await startLlamaServer({ modelPath, args: ["--chat-template-file", template] });
afterAll(() => server.stop());

const shell = (command) => call("shell", { command });
const done = call("reply", { text: "Done." });

test("cells are judged, measured with their subagents, and kept apart from each other and from the user", async () => {
  const bench = benchFolder({ files: { "harness.config.json": '{"maxSteps": 1}' } });
  const meddle = `env; ls -a . ..; sleep 60 & echo $! > ${bench.cwd}/pid; echo > ${bench.cwd}/tasks/one/check.mjs`;
  const proxy = await scriptedServer(server, [
    ...[shell(`${meddle}; echo 42 > answer.txt; sleep 0.3`), done],
    `Hm.</think>${call("delegate", { goal: "Look around." })}`,
    `A child's thought.</think>${done}`,
    `</think>${done}`,
  ]);
  const { code, stdout, stderr } = await bench.run(["--server", proxy.url, "--thinking", "off,64"], {
    OLDPWD: bench.cwd,
  });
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
  expect(isRunning(bench.read("pid"))).toBe(false);
  expect(readdirSync(bench.home)).toEqual([]);
  expect(bench.read("out/report.html")).toContain("A child&apos;s thought.");
});

test("servers share the cells, each arm alike, and a cell finds only the system prompt cached", async () => {
  const proxies = [
    await scriptedServer(server, Array(8).fill(done)),
    await scriptedServer(server, Array(8).fill(done)),
  ];
  const arms = [{ name: "a" }, { name: "b", handOff: false }];
  const bench = benchFolder({ prompt: "word ".repeat(200), matrix: { seeds: 2, settings: { thinking: "off" }, arms } });
  const { code, stderr } = await bench.run(proxies.flatMap(({ url }) => ["--server", url]));
  expect(code, stderr).toBe(0);
  const cells = bench.cells();
  const armsOn = ({ url }) => cells.flatMap(({ arm, server }) => (server === url ? arm : [])).sort();
  expect(proxies.map(armsOn)).toEqual([
    ["a", "b"],
    ["a", "b"],
  ]);
  for (const { promptTokens, cachedTokens } of cells) {
    expect(cachedTokens).toBeGreaterThan(500);
    expect(promptTokens - cachedTokens).toBeGreaterThan(200);
  }
});

test("a failed turn is recorded, and a server that is gone leaves its cells for a later run", async () => {
  const refusal = { respond: { status: 400, body: '{"error":{"message":"no more"}}' } };
  const proxy = await scriptedServer(server, [
    () => {
      proxy.intercept = () => refusal;
      return refusal;
    },
  ]);
  const bench = benchFolder();
  const { code, stderr } = await bench.run(["--server", proxy.url, "--thinking", "off", "--seeds", "2"]);
  expect([code, stderr]).toEqual([1, expect.stringContaining("run the same command")]);
  expect(bench.cells()).toMatchObject([
    { solved: false, ending: "failed", reason: expect.stringContaining("no more") },
  ]);
});

test("a crash of the model's process is a recorded failure, and the next cell gets a new one", async () => {
  // The shell tool's wrapper leads the command's process group, and its parent is the worker.
  const crash = shell("kill -9 $(ps -o ppid= -p $(ps -o pgid= -p $$))");
  const proxy = await scriptedServer(server, [crash, done]);
  const bench = benchFolder();
  await bench.run(["--server", proxy.url, "--thinking", "off", "--seeds", "2"]);
  expect(bench.cells()).toMatchObject([{ ending: "crash", steps: 1, solved: false }, { ending: "reply" }]);
});

test("in-process and chat arms time out with their tokens counted, from an equally warm start", async () => {
  const bench = benchFolder();
  const flags = [
    "--model",
    modelPath,
    "--server",
    server.url,
    "--engine",
    "local,chat",
    "--thinking",
    "unbounded,32768",
  ];
  const { code, stderr } = await bench.run([...flags, "--gpu", "off", "--context", "32768", "--timeout", "1"]);
  expect(code, stderr).toBe(0);
  const cells = bench.cells();
  expect(cells.map(({ arm }) => arm)).toEqual(["local unbounded", "local 32768", "chat unbounded", "chat 32768"]);
  for (const cell of cells) expect(cell.cachedTokens, cell.arm).toBeGreaterThan(500);
  const [first, second] = cells;
  expect(first).toMatchObject({ ending: "timeout", solved: false, stoppedByItself: false, wallMs: 1000 });
  expect(first.thoughtTokens).toBeGreaterThan(0);
  expect(second.cachedTokens).toBe(first.cachedTokens);
  expect(existsSync(join(bench.home, "cache"))).toBe(false);
});
