import { afterAll, expect, test } from "vitest";
import { ModelBackend } from "../../src/serve/model/model-backend.js";
import { call, connect, saying, startChatServer } from "../chat/support.js";
import { schemaFormat, served, WEATHER } from "./support.js";

const server = await startChatServer("Qwen-Qwen3-0.6B");
const plainServer = await startChatServer("NousResearch-Hermes-3-Llama-3.1-8B-tool_use");
afterAll(() => Promise.all([server.stop(), plainServer.stop()]));

const SETTINGS = { thinking: "off", safetyMargin: 1024, expectedOutput: 512 };

async function serving(on = server) {
  const connection = await connect(on);
  return { ...connection, ...(await served(new ModelBackend(connection.model, SETTINGS, () => {}))) };
}

test("answers with no tools", async () => {
  const { ask, sent } = await serving();
  expect((await ask({ max_tokens: 30 })).choices[0].message.content).not.toBe("");
  expect(sent()[0].messages).toEqual([{ role: "user", content: "Hi." }]);
});

test.each([false, true])("holds a response format after the thought (with tools: %s)", async (withTools) => {
  const { ask } = await serving();
  const response_format = schemaFormat({ type: "object", properties: { a: { const: 1 } }, required: ["a"] });
  const { choices } = await ask({ response_format, tools: withTools ? [WEATHER] : [], thinking_budget_tokens: 64 });
  expect(JSON.parse(choices[0].message.content)).toEqual({ a: 1 });
});

test("streams prose, and keeps the text of a call out of it", async () => {
  const { stream, override, sent } = await serving(plainServer);
  override(saying(`Let me look.\n${call("weather", { city: "Lima" })}`));
  const { choices, deltas } = await stream({ tools: [WEATHER], parallel_tool_calls: false });
  expect(deltas("content").length).toBeGreaterThan(1);
  expect(choices[0].message).toMatchObject({
    content: "Let me look.",
    tool_calls: [{ function: { name: "weather", arguments: '{"city":"Lima"}' } }],
  });
  expect(sent()[0].parallel_tool_calls).toBe(false);
});
