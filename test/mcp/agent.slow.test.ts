import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { scriptEngine } from "../support/script-engine.js";
import { callText, scriptedAgent } from "../support/scripted.js";
import { tempFolder } from "../support/workspace.js";
import { FILESYSTEM, listening, oddServer, variable } from "./support.js";

const engine = scriptEngine();

test("the tokens said are what the prompt grows by, and with nobody to ask a call is refused", async () => {
  const { notices, hooks } = listening();
  const mcpServers = { odd: oddServer("plain", { tools: ["echo", "fail"] }).settings };
  const scripts = [callText("odd__echo", {}), callText("reply", { text: "No." })];
  const { of } = await (await scriptedAgent(engine, scripts, { mcpServers, hooks, yes: false })).run();
  const without = await (await scriptedAgent(engine, scripts.slice(1))).run();
  const grown = of("llm_completion")[0].promptTokens - without.of("llm_completion")[0].promptTokens;
  expect(notices).toEqual([`The MCP server "odd" adds 2 tools and ${grown} tokens to the prompt.`]);
  expect(of("tool_result")[0].output).toMatch(/^Refused/);
});

test("a server too large for the context is left out, and a smaller one after it stays", async () => {
  const small = scriptEngine("qwen3", { contextSize: 8192 });
  const { notices, hooks } = listening();
  await scriptedAgent(small, [], { hooks, mcpServers: { fs: FILESYSTEM, odd: oddServer().settings } });
  expect(notices).toEqual([expect.stringMatching(/"fs" is left out.*pick some/), expect.stringMatching(/"odd" adds/)]);
});

test("secrets reach neither the shell nor the log, and disposing stops every process", async () => {
  vi.stubEnv("MY_TOKEN", "hunter2hunter2");
  onTestFinished(() => vi.unstubAllEnvs());
  const odd = oddServer("stubborn", { env: { A: variable("MY_TOKEN") } });
  const scripts = [callText("odd__env", {}), callText("shell", { command: "echo [$MY_TOKEN]" }), "Done."];
  const { run, agent, home } = await scriptedAgent(engine, scripts, { mcpServers: { odd: odd.settings } });
  expect((await run()).of("tool_result")[1].output).toMatch(/^\[\]/);
  expect(odd.running()).toHaveLength(2);
  await agent.dispose();
  await expect.poll(odd.running).toEqual([]);
  const log = readFileSync(join(home, "sessions", `${agent.sessionId}.ndjson`), "utf8");
  expect([log.includes("[secret:"), log.includes("hunter2")]).toEqual([true, false]);
});

test("a resumed session keeps to the tools that it began with", async () => {
  const place = { home: tempFolder(), cwd: tempFolder() };
  const servers = (tools) => ({ odd: oddServer("plain", { tools }).settings });
  const done = callText("reply", { text: "Done." });
  const first = await scriptedAgent(engine, [done], { ...place, mcpServers: servers(["echo"]) });
  await first.run();
  await first.agent.dispose();
  const { notices, hooks } = listening();
  const options = { ...place, hooks, resume: first.agent.sessionId, mcpServers: servers(["echo", "env"]) };
  const { run } = await scriptedAgent(engine, [callText("odd__echo", {}), done], options);
  expect((await run()).of("tool_result")).toMatchObject([{ ok: true }]);
  expect(notices).toEqual([expect.stringContaining("began without"), expect.stringContaining("adds 1 tool ")]);
});
