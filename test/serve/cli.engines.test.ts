import { once } from "node:events";
import { existsSync } from "node:fs";
import { join } from "node:path";
import OpenAI from "openai";
import { afterAll, expect, test } from "vitest";
import { curb, scriptedServer, startCurb } from "../support/cli.js";
import { startLlamaServer } from "../support/llama-server.js";
import { callText } from "../support/scripted.js";
import { writeThinker } from "../support/thinker.js";
import { tempFolder } from "../support/workspace.js";
import { CLOCK, user } from "./support.js";

const modelPath = await writeThinker("qwen3");
const server = await startLlamaServer({ modelPath, contextSize: 8192 });
afterAll(() => server.stop());

const TOKEN = "open-sesame";

async function startServing(args, { cwd, env } = {}) {
  const { child, done } = startCurb(["serve", "--port", "0", ...args], {
    cwd,
    env: { CURB_SERVE_TOKEN: TOKEN, ...env },
  });
  const failed = done.then(({ stderr }) => [stderr]);
  const [line] = await Promise.race([once(child.stdout, "data"), failed]);
  expect(String(line)).toMatch(/^Serving .* at http:\/\/127\.0\.0\.1:\d+\/v1\n$/);
  const client = new OpenAI({ baseURL: String(line).trim().split(" ").at(-1), apiKey: TOKEN, maxRetries: 0 });
  const ask = (fields) => client.chat.completions.create({ model: "any", messages: [user("Hi.")], ...fields });
  return { child, done, ask };
}

test("serves a model, and stops in order in the middle of a thought", async () => {
  const { child, done, ask } = await startServing(["--model", modelPath, "--gpu", "off", "--thinking", "64"]);
  expect((await ask({ tools: [CLOCK], tool_choice: CLOCK })).choices[0].finish_reason).toBe("tool_calls");
  const chunks = (await ask({ stream: true, thinking_budget_tokens: "unbounded" }))[Symbol.asyncIterator]();
  while (!(await chunks.next()).value.choices[0].delta.reasoning_content);
  child.kill("SIGINT");
  expect(await done).toMatchObject({ code: 0, stderr: expect.stringMatching(/thought \d+\/64 tokens, cut/) });
});

test.each([[[]], [["--yes"]], [["--sandbox"]]])(
  "an agent's commands need a flag (%j), and never see the token",
  async (flags) => {
    const command = 'test -z "$CURB_SERVE_TOKEN" && touch ran';
    const proxy = await scriptedServer(server, [callText("shell", { command }), callText("reply", { text: "Over." })]);
    const cwd = tempFolder();
    const args = ["--agent", "--server", proxy.url, "--thinking", "off", ...flags];
    const { ask } = await startServing(args, {
      cwd,
      env: { CURB_YES: "1", CURB_SANDBOX: flags.length > 0 ? "" : "1" },
    });
    expect((await ask()).choices[0].message.content).toBe("Over.");
    expect(existsSync(join(cwd, "ran"))).toBe(flags.length > 0);
  },
);

test.each([
  [["--port", "http"], /--port.*whole number/],
  [["--host", "0.0.0.0"], /CURB_SERVE_TOKEN/],
  [["--yes"], /--agent/],
  [["--allow-origin", "*"], /scheme and a host/],
])("refuses %j", async (args, message) => {
  expect(await curb(["serve", "--model", modelPath, ...args])).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(message),
  });
});
