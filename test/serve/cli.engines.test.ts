import { readdirSync } from "node:fs";
import { afterAll, expect, test } from "vitest";
import { curb, scriptedServer } from "../support/cli.js";
import { startLlamaServer } from "../support/llama-server.js";
import { callText } from "../support/scripted.js";
import { writeThinker } from "../support/thinker.js";
import { tempFolder } from "../support/workspace.js";
import { CLOCK, startServing } from "./support.js";

const modelPath = await writeThinker("qwen3");
const server = await startLlamaServer({ modelPath, contextSize: 8192 });
afterAll(() => server.stop());

const TOKEN = "open-sesame";

test("serves a model, and stops in order in the middle of a thought", async () => {
  const { child, done, ask } = await startServing(["--model", modelPath, "--gpu", "off", "--thinking", "64"], {
    token: TOKEN,
  });
  expect((await ask({ tools: [CLOCK], tool_choice: CLOCK })).choices[0].finish_reason).toBe("tool_calls");
  const chunks = (await ask({ stream: true, thinking_budget_tokens: "unbounded" }))[Symbol.asyncIterator]();
  while (!(await chunks.next()).value.choices[0].delta.reasoning_content);
  child.kill("SIGINT");
  const { code, stderr } = await done;
  expect([code, stderr]).toEqual([0, expect.stringMatching(/thought \d+\/64 tokens, cut/)]);
  expect(stderr).toMatch(/ANTHROPIC_BASE_URL="http:\/\/127.0.0.1:\d+" .*codex -c .*opencode.*pi --provider/s);
  expect(stderr).not.toContain(TOKEN);
});

test.each([[[]], [["--yes"]], [["--sandbox"]]])(
  "an agent's commands and its check need a flag (%j), and never see the token",
  async (flags) => {
    const command = 'test -z "$CURB_SERVE_TOKEN" && touch ran';
    const proxy = await scriptedServer(server, [callText("shell", { command }), callText("reply", { text: "Over." })]);
    const cwd = tempFolder();
    const args = ["--agent", "--server", proxy.url, "--thinking", "off", ...flags];
    const { ask } = await startServing(args, {
      token: TOKEN,
      cwd,
      env: { CURB_YES: "1", CURB_CHECK: "touch checked", CURB_SANDBOX: flags.length > 0 ? "" : "1" },
    });
    expect((await ask()).choices[0].message.content).toBe("Over.");
    expect(readdirSync(cwd).sort()).toEqual(flags.length > 0 ? ["checked", "ran"] : []);
  },
);

test.each([
  [["--port", "http"], /--port.*whole number/],
  [["--host", "0.0.0.0"], /CURB_SERVE_TOKEN/],
  [["--parallel", "0"], /from 1 to/],
  [["--yes"], /--agent/],
  [["--allow-origin", "*"], /scheme and a host/],
])("refuses %j", async (args, message) => {
  expect(await curb(["serve", "--model", modelPath, ...args])).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(message),
  });
});
