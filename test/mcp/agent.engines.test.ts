import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect, onTestFinished, test, vi } from "vitest";
import { GEMMA_CHANNEL } from "../../src/profiles/gemma-channel.js";
import { QWEN_JSON, QWEN_XML } from "../../src/profiles/qwen-think.js";
import { openTestEngine } from "../support/engines.js";
import { judge } from "../support/judge.js";
import { callText, scriptedAgent } from "../support/scripted.js";
import { tempFolder } from "../support/workspace.js";
import { FILESYSTEM, oddServer, variable } from "./support.js";

const engine = await openTestEngine("local", "qwen3");
afterAll(() => engine.dispose());

function listening(hooks = {}) {
  const notices = [];
  return { notices, hooks: { ...hooks, onSetupEvent: ({ message }) => notices.push(message) } };
}

test.each([
  ["local", "qwen3", QWEN_JSON],
  ["server", "qwen35", QWEN_XML],
  ["local", "gemma4", GEMMA_CHANNEL],
])("the reference filesystem server edits a file on the %s engine, for %s", async (kind, family, profile) => {
  const real = await openTestEngine(kind, family);
  onTestFinished(() => real.dispose());
  const ask = vi.fn(async () => ({ allow: true }));
  const { notices, hooks } = listening({ ask });
  const edit = { edits: [{ newText: "beta", oldText: "alpha" }], path: "a.txt" };
  const scripts = [
    callText("fs__edit_file", edit, profile),
    callText("fs__read_text_file", { path: "a.txt" }, profile),
    "Done.",
  ];
  const options = { files: { "a.txt": "alpha\n" }, yes: false, hooks, mcpServers: { fs: FILESYSTEM } };
  const { run, read, requests } = await scriptedAgent(real, scripts, options);
  const { of, reply } = await run();
  expect([reply, read("a.txt"), of("tool_result")[1].output]).toEqual(["Done.", "beta\n", "beta\n"]);
  // The second tool says that it only reads.
  expect(ask.mock.calls.map(([{ subject }]) => JSON.parse(subject))).toEqual([edit, { path: "a.txt" }]);
  expect(notices).toEqual([expect.stringMatching(/"fs" adds \d+ tools and \d+ tokens/)]);
  const accepts = await judge(requests[0].grammar);
  expect(accepts(callText("fs__edit_file", { edits: [{ oldText: "a" }], path: "a.txt" }, profile))).toBe(false);
});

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
  const small = await openTestEngine("local", "qwen3", { contextSize: 8192 });
  onTestFinished(() => small.dispose());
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
  expect([log.includes("(hidden)"), log.includes("hunter2")]).toEqual([true, false]);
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
