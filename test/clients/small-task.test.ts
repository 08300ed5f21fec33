import { join } from "node:path";
import { expect, test } from "vitest";
import { serveScripts, startServing, thought } from "../serve/support.js";
import { callText } from "../support/scripted.js";
import { tempFolder } from "../support/workspace.js";
import { AGENTS, KEY } from "./agents.js";

const { run, read } = AGENTS["Claude Code"];
/** A GGUF file. The namespace has no network to fetch one. */
const model = process.env.CURB_TEST_MODEL;
const FILES = { "port.txt": "port = 4817\n" };

/** With one tool and a short system prompt, since a CPU takes many minutes over Claude Code's own. */
function askForPort(url, cwd) {
  const args = ["--bare", "--tools", "Read", "--system-prompt", "Use your tool to read files. Answer in one sentence."];
  const task = `Read ${join(cwd, "port.txt")} and tell me the port.`;
  return run({ url, contextSize: 4096, hasToken: true }, task, { cwd, args, env: { ANTHROPIC_API_KEY: KEY } });
}

test("the small task has a small prompt", async () => {
  const cwd = tempFolder(FILES);
  const scripts = [callText(...read(cwd, "port.txt")), "It is 4817."].map((action) => thought("Hm.", action));
  const { url, prompt } = await serveScripts(scripts, { settings: { thinking: 64 } });
  expect(await askForPort(url, cwd)).toMatchObject({ code: 0, stdout: "It is 4817.\n" });
  expect(prompt()).toContain("port = 4817");
  expect(prompt().length).toBeLessThan(4000);
});

test.skipIf(!model)("Claude Code does the small task on a trained model", { timeout: 3_600_000 }, async () => {
  const flags = ["--model", model, "--context", "4096", "--thinking", "64", "--seed", "1", "--parallel", "1"];
  const { url, child, done } = await startServing(flags, { token: KEY, env: { CURB_THREADS: "" } });
  const { code, stdout } = await askForPort(url, tempFolder(FILES));
  child.kill("SIGINT");
  console.log(`${(await done).stderr}\nClaude Code: ${stdout}`);
  expect([code, stdout]).toEqual([0, expect.stringContaining("4817")]);
});
