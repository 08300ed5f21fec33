import { expect, test } from "vitest";
import { judge } from "../support/judge.js";
import { callText } from "../support/scripted.js";
import { OSLO, serveScripts, TOO_FAR, thought, user, VERDICT, WEATHER } from "./support.js";

const weather = { type: "function", ...WEATHER.function, strict: false };

async function serving(scripts, options) {
  const server = await serveScripts(scripts, options);
  const body = (fields) => ({ model: "any", input: "Hi.", store: false, ...fields });
  const { responses } = server.client;
  return {
    ...server,
    ask: (fields) => responses.create(body(fields)),
    stream: (fields) => responses.stream(body(fields)),
  };
}

test.each([
  [undefined, { summary: [], content: [{ type: "reasoning_text", text: "Hm, rain." }] }],
  ["auto", { summary: [{ type: "summary_text", text: "Hm, rain." }] }],
])(
  "a thought (summary: %s), prose and a call come as items, the same whole and streamed",
  async (summary, thoughtItem) => {
    const step = thought("Hm, rain.", `Looking.\n${OSLO}`);
    const { ask, stream, budgets } = await serving([step, step]);
    const fields = { tools: [weather], reasoning: { effort: "low", summary }, instructions: "Be brief." };
    const expected = {
      object: "response",
      status: "completed",
      instructions: "Be brief.",
      output: [
        { type: "reasoning", ...thoughtItem },
        {
          type: "message",
          role: "assistant",
          status: "completed",
          content: [{ type: "output_text", text: "Looking." }],
        },
        {
          type: "function_call",
          call_id: expect.stringMatching(/^call_/),
          name: "weather",
          arguments: '{"city":"Oslo","days":2}',
        },
      ],
      usage: { output_tokens: step.length, output_tokens_details: { reasoning_tokens: expect.any(Number) } },
    };
    expect(await ask(fields)).toMatchObject(expected);
    const streamed = stream(fields);
    const events = [];
    for await (const event of streamed) events.push(event);
    expect(await streamed.finalResponse()).toMatchObject(expected);
    expect(events.map(({ sequence_number }) => sequence_number)).toEqual([...events.keys()]);
    expect(events.filter(({ type }) => type === "response.output_item.done").map(({ item }) => item)).toMatchObject(
      expected.output,
    );
    expect(events.map(({ delta }) => delta ?? "").join("")).toBe('Hm, rain.Looking.{"city":"Oslo","days":2}');
    expect(budgets()).toEqual([1024, 1024]);
  },
);

test("namespaces and custom tools go out and come back under the client's names", async () => {
  const calls = callText("spawn", {}) + callText("agents.weather", {}) + callText("patch", { input: "*** a\n" });
  const { ask, stream, prompt, events } = await serving([calls, "Done.", "Done."]);
  const inner = ["spawn", "weather"].map((name) => ({ type: "function", name }));
  const tools = [
    weather,
    { type: "namespace", name: "agents", description: "Helpers.", tools: inner },
    { type: "web_search" },
  ];
  const patch = {
    type: "custom",
    name: "patch",
    format: { type: "grammar", syntax: "lark", definition: 'start: "***"' },
  };
  const input = [
    { type: "additional_tools", role: "developer", tools: [patch] },
    { role: "developer", content: "Be brief." },
    user("Go."),
  ];
  const { output, usage } = await stream({ tools, input }).finalResponse();
  expect(output).toMatchObject([
    { type: "function_call", namespace: "agents", name: "spawn" },
    { type: "function_call", namespace: "agents", name: "weather" },
    { type: "custom_tool_call", name: "patch", input: "*** a\n" },
  ]);
  expect(prompt()).toMatch(/system\nBe brief\..*Helpers\..*start: /s);
  expect(events.find(({ type }) => type === "notice").message).toContain('"web_search"');

  const results = output.map(({ type, call_id }, at) => ({ type: `${type}_output`, call_id, output: `R${at}` }));
  input.push(...output, ...results.reverse());
  expect((await ask({ tools, input })).usage.input_tokens_details.cached_tokens).toBe(usage.total_tokens);
  await ask({ tools, input, user: "a stranger" });
  expect(prompt()).toMatch(/assistant.*"spawn".*"agents.weather".*"input": "\*\*\* a\\n".*R0.*R1.*R2/s);
});

test("a custom tool's regular expression is checked, and a choice or a format narrows the grammar", async () => {
  const digits = { type: "custom", name: "dial", format: { type: "grammar", syntax: "regex", definition: "\\d+" } };
  const scripts = [callText("dial", { input: "1a" }), callText("dial", { input: "12" }), '{"ok": true}'];
  const { ask, requests } = await serving(scripts);
  const { output } = await ask({ tools: [weather, digits], tool_choice: { type: "custom", name: "dial" } });
  expect(output).toMatchObject([{ input: "12" }]);
  expect((await ask({ text: { format: { type: "json_schema", name: "it", schema: VERDICT } } })).output_text).toBe(
    scripts[2],
  );
  for (const { grammar } of requests) expect(["Hello.", OSLO].map(await judge(grammar))).toEqual([false, false]);
});

test("the token cap makes a response incomplete", async () => {
  const { stream } = await serving(["Qz ".repeat(9)]);
  expect(await stream({ max_output_tokens: 5 }).finalResponse()).toMatchObject({
    status: "incomplete",
    incomplete_details: { reason: "max_output_tokens" },
    output: [{ status: "incomplete", content: [{ text: "Qz Qz" }] }],
  });
});

test("an overflow is a status for a whole answer, and a failed response in a stream", async () => {
  const { ask, stream, send } = await serving([], { contextSize: 4096 });
  const input = "§".repeat(5000);
  await expect(ask({ input })).rejects.toMatchObject({ status: 400, code: "context_length_exceeded" });
  await expect(stream({ input }).finalResponse()).rejects.toMatchObject({ code: "context_length_exceeded" });
  const last = (await (await send("responses", { input, stream: true })).text()).trim().split("data: ").at(-1);
  expect(JSON.parse(last)).toMatchObject({
    type: "response.failed",
    response: { error: { code: "context_length_exceeded" } },
  });
});

test("a call that stays invalid, and state that curb does not keep, are errors", async () => {
  const { ask, stream } = await serving([TOO_FAR, TOO_FAR]);
  await expect(stream({ tools: [weather] }).finalResponse()).rejects.toMatchObject({ code: "invalid_model_output" });
  await expect(ask({ previous_response_id: "resp_1" })).rejects.toMatchObject({
    status: 400,
    param: "previous_response_id",
  });
  await expect(ask({ input: [{ type: "item_reference", id: "a" }] })).rejects.toMatchObject({ param: "input[0]" });
  await expect(ask({ input: [{ role: "robot", content: "" }] })).rejects.toMatchObject({ param: "input[0].role" });
});
