import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { GEMMA_CHANNEL } from "../../src/profiles/gemma-channel.js";
import { QWEN_JSON, QWEN_XML } from "../../src/profiles/qwen-think.js";
import { ENGINE_KINDS, openTestEngine } from "../support/engines.js";
import { judge } from "../support/judge.js";
import { callText } from "../support/scripted.js";
import { CLOCK, schemaFormat, serveEngine, user, VERDICT, WEATHER } from "./support.js";

function engineFor(kind, family) {
  const holder = {};
  beforeAll(async () => {
    holder.engine = await openTestEngine(kind, family, { contextSize: 4096 });
  });
  afterAll(() => holder.engine.dispose());
  return holder;
}

describe.each([
  ["local", "qwen3", QWEN_JSON],
  ["server", "qwen35", QWEN_XML],
  ["local", "gemma4", GEMMA_CHANNEL],
])("%s engine, %s", (kind, family, profile) => {
  const on = engineFor(kind, family);
  const { open, close, gap } = profile.thought;

  test("an endless thought is cut, and the named tool is called", async () => {
    const { ask } = await serveEngine(on.engine);
    const tool_choice = { type: "function", function: { name: "clock" } };
    const { choices, usage } = await ask({ tools: [WEATHER, CLOCK], tool_choice, thinking_budget_tokens: 64 });
    const [{ message, finish_reason }] = choices;
    expect(finish_reason).toBe("tool_calls");
    expect(message.content).toBeNull();
    expect(message.tool_calls.map((call) => call.function)).toEqual([{ name: "clock", arguments: "{}" }]);
    expect(message.reasoning_content.length).toBeGreaterThan(100);
    expect(usage.completion_tokens_details.reasoning_tokens).toBeLessThan(64 * 1.25 + 48 + 120);
    expect(usage.total_tokens).toBe(usage.prompt_tokens + usage.completion_tokens);
  });

  test("a response format holds after the thought, streamed or not", async () => {
    const { ask, stream } = await serveEngine(on.engine);
    const fields = { response_format: schemaFormat(VERDICT), thinking_budget_tokens: 64, seed: 5 };
    const { message } = (await ask(fields)).choices[0];
    expect(JSON.parse(message.content)).toEqual({ ok: expect.any(Boolean) });
    const { deltas } = await stream(fields);
    expect(deltas("content").join("")).toBe(message.content);
    expect(deltas("reasoning_content").join("")).toBe(message.reasoning_content);
  });

  test("a history that comes back without reasoning and rewritten is not read again", async () => {
    const calls = callText("weather", { city: "Oslo", days: 2 }, profile) + callText("clock", {}, profile);
    const scripts = [`Looking.\n${calls}`, "Rain.", "Welcome."].map((action) => `${open}Hmm.${close}${gap}${action}`);
    const { ask, stream, requests } = await serveEngine(on.engine, { scripts, settings: { thinking: 64 } });
    const tools = [WEATHER, CLOCK];
    const messages = [{ role: "developer", content: "Be brief." }, user([{ type: "text", text: "Weather?" }])];
    const first = await stream({ messages, tools, store: false, max_completion_tokens: 2000 });
    expect(first.deltas("content").length).toBeGreaterThan(1);
    const { content, tool_calls } = first.choices[0].message;
    expect(content).toBe("Looking.");
    expect(JSON.parse(tool_calls[0].function.arguments)).toEqual({ city: "Oslo", days: 2 });

    tool_calls[0].function.arguments = '{ "days": 2, "city": "Oslo" }';
    const results = tool_calls.map(({ id }, at) => ({ role: "tool", tool_call_id: id, content: ["rain", "noon"][at] }));
    messages.push({ role: "assistant", content, tool_calls }, ...results.reverse());
    const second = await ask({ messages, tools });
    expect(second.usage.prompt_tokens_details.cached_tokens).toBeGreaterThanOrEqual(first.usage.total_tokens - 2);
    const [rain, noon] = await Promise.all(["rain", "noon"].map((word) => on.engine.tokenize(word, false)));
    const tail = `,${requests[1].prompt.slice(first.usage.total_tokens - 1)},`;
    expect(tail.indexOf(`,${rain},`)).toBeLessThan(tail.indexOf(`,${noon},`));

    messages.push({ role: "assistant", content: [{ type: "text", text: "Rain.\n" }] }, user("Thanks."));
    const third = await ask({ messages, tools, tool_choice: "none" });
    expect(third.usage.prompt_tokens_details.cached_tokens).toBeGreaterThanOrEqual(second.usage.total_tokens - 2);
  });

  test("with no tools, an answer may start with markup, and can make no call", async () => {
    const { ask, requests } = await serveEngine(on.engine, { scripts: ["<table> a < b <"] });
    expect((await ask()).choices[0]).toMatchObject({ message: { content: "<table> a < b <" }, finish_reason: "stop" });
    expect((await judge(requests[0].grammar))(callText("clock", {}, profile))).toBe(false);
  });
});

describe.each(ENGINE_KINDS)("the other routes, on the %s engine", (kind) => {
  const on = engineFor(kind, "qwen3");

  test("Messages: an endless thought is cut, a call comes whole, and its history is not read again", async () => {
    const { anthropic } = await serveEngine(on.engine);
    const messages = [user("The time?")];
    const tools = [{ name: "clock", input_schema: { type: "object", properties: {} } }];
    const tool_choice = { type: "tool", name: "clock", disable_parallel_tool_use: true };
    const body = {
      model: "any",
      max_tokens: 999,
      messages,
      tools,
      tool_choice,
      thinking: { type: "enabled", budget_tokens: 64 },
    };
    const { content, usage } = await anthropic.messages.stream(body).finalMessage();
    expect(content).toMatchObject([{ type: "thinking" }, { type: "tool_use", name: "clock", input: {} }]);
    expect(await anthropic.messages.countTokens(body)).toEqual({
      input_tokens: usage.input_tokens + usage.cache_read_input_tokens,
    });
    messages.push(
      { role: "assistant", content },
      user([{ type: "tool_result", tool_use_id: content[1].id, content: "noon" }]),
    );
    expect((await anthropic.messages.create(body)).usage.input_tokens).toBeLessThan(50);
  });

  test("Responses: the same", async () => {
    const { client } = await serveEngine(on.engine, { settings: { thinking: 64 } });
    const input = [user("The time?")];
    const body = {
      model: "any",
      input,
      tools: [{ type: "function", name: "clock" }],
      tool_choice: { type: "function", name: "clock" },
    };
    const { output } = await client.responses.stream(body).finalResponse();
    expect(output).toMatchObject([{ type: "reasoning" }, { type: "function_call", name: "clock", arguments: "{}" }]);
    input.push(...output, { type: "function_call_output", call_id: output[1].call_id, output: "noon" });
    const { usage } = await client.responses.create(body);
    expect(usage.input_tokens - usage.input_tokens_details.cached_tokens).toBeLessThan(50);
  });
});
