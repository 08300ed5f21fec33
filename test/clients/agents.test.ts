import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, describe, expect, test } from "vitest";
import { gatedEngine, serveEngine, serveScripts, startServing, thought } from "../serve/support.js";
import { scriptedServer } from "../support/cli.js";
import { startLlamaServer } from "../support/llama-server.js";
import { callText } from "../support/scripted.js";
import { writeThinker } from "../support/thinker.js";
import { tempFolder } from "../support/workspace.js";
import { AGENTS, KEY } from "./agents.js";

// The stand-in has about a token for each character.
const CONTEXT = 65_536;
const server = await startLlamaServer({ modelPath: await writeThinker("qwen3"), contextSize: CONTEXT });
afterAll(() => server.stop());

describe.each(Object.entries(AGENTS))("%s", (_, { run, write, read }) => {
  test("finishes a task with two tool round trips, and nothing is read twice", async () => {
    const cwd = tempFolder();
    const actions = [callText(...write(cwd, "a.txt", "quince")), callText(...read(cwd, "a.txt")), "It says quince."];
    const proxy = await scriptedServer(
      server,
      actions.map((action) => thought("Next.", action)),
    );
    const { url } = await startServing(["--server", proxy.url, "--context", `${CONTEXT}`, "--thinking", "64"], {
      token: KEY,
    });
    // Told of the context, a client would take the stand-in's many tokens for a reason to compact.
    const { code, stdout, stderr } = await run({ url, contextSize: 4 * CONTEXT, hasToken: true }, "Write and read.", {
      cwd,
    });
    expect([code, stdout.trim()], stderr).toEqual([0, "It says quince."]);
    expect(readFileSync(join(cwd, "a.txt"), "utf8")).toBe("quince");

    const prompts = proxy.requests
      .filter(({ path, body }) => path === "/completion" && body.n_predict > 1)
      .map(({ body }) => body.prompt);
    expect(prompts).toHaveLength(3);
    for (const step of [1, 2]) expect(prompts[step].slice(0, prompts[step - 1].length)).toEqual(prompts[step - 1]);
    const detokenized = await fetch(`${server.url}/detokenize`, {
      method: "POST",
      body: JSON.stringify({ tokens: prompts[2].slice(prompts[1].length) }),
    });
    expect((await detokenized.json()).content).toMatch(/Next\..*<tool_response>.*quince/s);
  });
});

describe("an overflow", () => {
  const files = { "a.txt": "lorem ipsum\n".repeat(500), "b.txt": "dolor sit a\n".repeat(1200) };
  const endpoint = (url) => ({ url, contextSize: 1_000_000, hasToken: true });

  test("makes Claude Code compact and go on", async () => {
    const { run, read } = AGENTS["Claude Code"];
    const cwd = tempFolder(files);
    const reads = ["a.txt", "a.txt", "b.txt"].map((name) => callText(...read(cwd, name)));
    const { url, prompt } = await serveScripts(
      [...reads, { ungrammatical: "<summary>Read a quince.</summary>" }, "Done."],
      { contextSize: 28_000 },
    );
    const { stdout } = await run(endpoint(url), "Read.", {
      cwd,
      args: ["--bare", "--tools", "Read"],
      env: { ANTHROPIC_API_KEY: KEY },
    });
    expect([stdout, prompt()]).toEqual(["Done.\n", expect.stringContaining("Read a quince.")]);
  });

  test("is one that Codex recognises", async () => {
    const { url } = await serveScripts([], { contextSize: 4096 });
    const { stderr } = await AGENTS.Codex.run(endpoint(url), "Hi.", { cwd: tempFolder() });
    expect(stderr).toContain("ran out of room in the model's context window");
  });
});

test("set up for a server with no budget, Claude Code asks for a short thought", async () => {
  const { url, budgets } = await serveScripts([thought("Hm.", "Hello.")], { settings: { thinking: undefined } });
  const endpoint = { url, contextSize: CONTEXT, hasToken: true };
  const options = { cwd: tempFolder(), args: ["--bare", "--tools", "Read"], env: { ANTHROPIC_API_KEY: KEY } };
  const { stdout } = await AGENTS["Claude Code"].run(endpoint, "Hi.", options);
  expect([stdout, budgets()]).toEqual(["Hello.\n", [1024]]);
});

test("Codex takes pings for activity", async () => {
  const { engine, open, started } = gatedEngine(1, { contextSize: CONTEXT });
  const { url } = await serveEngine(engine, { pingMs: 200 });
  const args = [
    "-c",
    "model_providers.curb.stream_idle_timeout_ms=2000",
    "-c",
    "model_providers.curb.stream_max_retries=0",
  ];
  const running = AGENTS.Codex.run({ url, contextSize: CONTEXT, hasToken: true }, "<<Awake.>>", {
    cwd: tempFolder(),
    args,
  });
  await expect.poll(() => started.length, { timeout: 60_000 }).toBe(1);
  await sleep(5000);
  open();
  expect(await running).toMatchObject({ code: 0, stdout: "Awake.\n" });
});
