import { expect, onTestFinished, test, vi } from "vitest";
import { GEMMA_CHANNEL } from "../../src/profiles/gemma-channel.js";
import { QWEN_JSON, QWEN_XML } from "../../src/profiles/qwen-think.js";
import { openTestEngine } from "../support/engines.js";
import { judge } from "../support/judge.js";
import { scriptEngine } from "../support/script-engine.js";
import { callText, scriptedAgent } from "../support/scripted.js";
import { FILESYSTEM, listening } from "./support.js";

test.each([
  ["local", "qwen3", QWEN_JSON],
  ["script", "qwen35", QWEN_XML],
  ["script", "gemma4", GEMMA_CHANNEL],
])("the reference filesystem server edits a file on the %s engine, for %s", async (kind, family, profile) => {
  // llama.cpp judges each step's grammar on either.
  const engine = kind === "script" ? scriptEngine(family) : await openTestEngine(kind, family);
  onTestFinished(() => engine.dispose());
  const ask = vi.fn(async () => ({ allow: true }));
  const { notices, hooks } = listening({ ask });
  const edit = { edits: [{ newText: "beta", oldText: "alpha" }], path: "a.txt" };
  const scripts = [
    callText("fs__edit_file", edit, profile),
    callText("fs__read_text_file", { path: "a.txt" }, profile),
    "Done.",
  ];
  const options = { files: { "a.txt": "alpha\n" }, yes: false, hooks, mcpServers: { fs: FILESYSTEM } };
  const { run, read, requests } = await scriptedAgent(engine, scripts, options);
  const { of, reply } = await run();
  expect([reply, read("a.txt"), of("tool_result")[1].output]).toEqual(["Done.", "beta\n", "beta\n"]);
  // The second tool says that it only reads.
  expect(ask.mock.calls.map(([{ subject }]) => JSON.parse(subject))).toEqual([edit, { path: "a.txt" }]);
  expect(notices).toEqual([expect.stringMatching(/"fs" adds \d+ tools and \d+ tokens/)]);
  const accepts = await judge(requests[0].grammar);
  expect(accepts(callText("fs__edit_file", { edits: [{ oldText: "a" }], path: "a.txt" }, profile))).toBe(false);
});
