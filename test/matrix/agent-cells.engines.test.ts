import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { afterAll, expect, test } from "vitest";
import { scriptedServer } from "../support/cli.js";
import { startLlamaServer } from "../support/llama-server.js";
import { callText as call } from "../support/scripted.js";
import { writeThinker } from "../support/thinker.js";
import { benchFolder } from "./support.js";

const modelPath = await writeThinker("qwen3");
const template = fileURLToPath(new URL("fixtures/tool-calls.jinja", import.meta.url));
const server = await startLlamaServer({ modelPath, args: ["--chat-template-file", template] });
afterAll(() => server.stop());

const shell = (command) => call("shell", { command });
const done = call("reply", { text: "Done." });

const SETTINGS = { scaffold: "light", actionRule: "by-state" };

test("arms with one seed send the same prompt, and each finds only the system prompt cached", async () => {
  const proxy = await scriptedServer(server, [done, done]);
  const arms = [{ name: "a" }, { name: "b", handOff: false }];
  const bench = benchFolder({
    prompt: "word ".repeat(200),
    matrix: { settings: { ...SETTINGS, thinking: "off" }, arms },
  });
  const { code, stderr } = await bench.run(["--server", proxy.url]);
  expect(code, stderr).toBe(0);
  const steps = proxy.requests.filter(({ path, body }) => path === "/completion" && body.n_predict > 1);
  const [first, second] = steps.map(({ body: { prompt, seed } }) => ({ prompt, seed }));
  expect(second).toEqual(first);
  const [a, b] = bench.cells();
  expect(b.cachedTokens).toBe(a.cachedTokens);
  expect(a.cachedTokens).toBeGreaterThan(500);
  expect(a.promptTokens - a.cachedTokens).toBeGreaterThan(200);
  expect(readdirSync(bench.home).filter((name) => name !== "cache")).toEqual([]);
});

test("a crash of the model's process is a recorded failure, and the next cell gets a new one", async () => {
  // The shell tool's wrapper leads the command's process group, and its parent is the worker.
  const crash = shell("kill -9 $(ps -o ppid= -p $(ps -o pgid= -p $$))");
  const proxy = await scriptedServer(server, [crash, done]);
  const bench = benchFolder({ matrix: { settings: SETTINGS } });
  await bench.run(["--server", proxy.url, "--thinking", "off", "--seeds", "2", "--no-sandbox"]);
  expect(bench.cells()).toMatchObject([{ ending: "crash", steps: 1, solved: false }, { ending: "reply" }]);
});

test("in-process and chat arms time out with their tokens counted, from an equally warm start", async () => {
  const bench = benchFolder({ matrix: { settings: SETTINGS } });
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
