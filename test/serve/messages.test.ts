import { expect, test } from "vitest";
import { judge } from "../support/judge.js";
import { callText } from "../support/scripted.js";
import { OSLO, serveScripts, TOO_FAR, thought, user, VERDICT, WEATHER } from "./support.js";

const weather = { name: "weather", input_schema: WEATHER.function.parameters };
const clock = { name: "clock", description: "Tells the time.", input_schema: { type: "object", properties: {} } };
const CLOCK_CALL = callText("clock", {});
const THINKING = { thinking: { type: "enabled", budget_tokens: 100 } };

async function serving(scripts, options) {
  const server = await serveScripts(scripts, options);
  const body = (fields) => ({ model: "any", max_tokens: 4000, messages: [user("Hi.")], ...fields });
  const { messages } = server.anthropic;
  return {
    ...server,
    body,
    ask: (fields) => messages.create(body(fields)),
    stream: (fields) => messages.stream(body(fields)),
  };
}

test("a thought, prose and calls come as blocks, the same whole and streamed", async () => {
  const step = thought("Hm, rain.", `Looking.\n${OSLO}${CLOCK_CALL}`);
  const { ask, stream } = await serving([step, step]);
  const fields = { tools: [weather, clock], ...THINKING };
  const expected = {
    type: "message",
    role: "assistant",
    stop_reason: "tool_use",
    stop_sequence: null,
    content: [
      { type: "thinking", thinking: "Hm, rain.", signature: expect.stringMatching(/./) },
      { type: "text", text: "Looking." },
      { type: "tool_use", id: expect.stringMatching(/^toolu_/), name: "weather", input: { city: "Oslo", days: 2 } },
      { type: "tool_use", name: "clock", input: {} },
    ],
    usage: { output_tokens: step.length },
  };
  expect(await ask(fields)).toMatchObject(expected);
  const streamed = stream(fields);
  const events = [];
  for await (const { type, delta } of streamed) events.push(delta?.type ?? type);
  expect(await streamed.finalMessage()).toMatchObject(expected);
  const block = (deltas) => `content_block_start ${deltas}content_block_stop `;
  const blocks = `${block("(thinking_delta )+signature_delta ")}${block("(text_delta )+")}(${block("input_json_delta ")}){2}`;
  expect(events.join(" ")).toMatch(new RegExp(`^message_start ${blocks}message_delta message_stop$`));
});

test.each([
  ["a \nb\t\n", "a\nb\n", true],
  ["cd /project && ls", "ls", true],
  ["a\n  b", "a\nb", false],
])("where %j comes back as %j, its step is kept: %s", async (written, returned, isKept) => {
  const { ask, prompt } = await serving([thought("Secret.", callText("note", { text: written })), thought("", "Ok.")], {
    settings: { thinking: 300 },
  });
  const fields = { tools: [{ name: "note", input_schema: { properties: { text: { type: "string" } } } }] };
  const call = (await ask({ ...fields, messages: [user("Note.")] })).content.at(-1);
  const step = { role: "assistant", content: [{ ...call, input: { text: returned } }] };
  await ask({ ...fields, messages: [user("Note."), step, user([{ type: "tool_result", tool_use_id: call.id }])] });
  expect(prompt().includes("Secret.")).toBe(isKept);
  expect(prompt()).toContain(JSON.stringify(isKept ? written : returned));
});

test("Claude Code's history is read once, though its header changes, its thoughts are omitted and its calls gain defaults", async () => {
  const { ask, anthropic, body, prompt } = await serving([thought("Secret.", OSLO), thought("", "Rain.")], {
    settings: { thinking: 300 },
  });
  const messages = [user([{ type: "text", text: "Weather?" }]), { role: "system", content: "It is winter." }];
  const fields = (stamp) => ({
    system: [`x-anthropic-billing-header: cc_version=2.1.${stamp}; cch=${stamp};`, "Be brief."].map((text) => ({
      type: "text",
      text,
    })),
    messages,
    tools: [
      {
        name: "weather",
        input_schema: { properties: { ...weather.input_schema.properties, metric: { default: true } } },
      },
    ],
    thinking: { type: "adaptive", display: "omitted" },
    output_config: { effort: "low" },
  });
  const { content, usage } = await ask(fields("a1"));
  expect(content[0]).toMatchObject({ type: "thinking", thinking: "" });
  content[1].input.metric = true;
  messages.push(
    { role: "assistant", content },
    user([{ type: "tool_result", tool_use_id: content[1].id, content: "wet" }]),
  );
  const counted = await anthropic.messages.countTokens(body(fields("b2")));
  const second = await ask(fields("c3"));
  expect(second.usage.cache_read_input_tokens).toBe(usage.input_tokens + usage.output_tokens);
  expect(second.usage.input_tokens + second.usage.cache_read_input_tokens).toBe(counted.input_tokens);
  expect(prompt()).toMatch(/system\nBe brief\..*Weather\?.*It is winter\..*Secret\..*wet/s);
});

test.each([
  [undefined, {}, 0],
  [undefined, { thinking: { type: "adaptive" } }, 1500],
  [undefined, { thinking: { type: "adaptive" }, output_config: { effort: "medium" } }, 4096],
  [300, {}, 300],
  [300, { thinking: { type: "disabled" }, output_config: { effort: "high" } }, 0],
  [300, { thinking: { type: "enabled", budget_tokens: 2000 } }, 2000],
  [300, { thinking: { type: "adaptive" }, output_config: { effort: "max" } }, 300],
  ["off", { thinking: { type: "adaptive" }, output_config: { effort: "high" } }, 0],
  ["high", { thinking: { type: "adaptive" }, output_config: { effort: "low" } }, 1024],
  ["auto", { thinking: { type: "adaptive" }, output_config: { effort: "low" } }, 1024],
])("under --thinking %s, %j has a budget of %i", async (thinking, fields, budget) => {
  const { ask, budgets } = await serving([budget ? thought("Hm.", "Yes.") : "Yes."], { settings: { thinking } });
  await ask({ max_tokens: 20_000, ...fields });
  expect(budgets()).toEqual([budget]);
});

test("tool_choice narrows the grammar, and a format holds the answer", async () => {
  const cases = [
    [{ type: "none" }, [true, false, false, false]],
    [{ type: "any" }, [false, true, true, true]],
    [{ type: "tool", name: "clock" }, [false, false, true, true]],
    [{ type: "auto", disable_parallel_tool_use: true }, [true, true, true, false]],
  ];
  const { ask, requests } = await serving([
    ...cases.map(([, [prose]]) => (prose ? "Hello." : CLOCK_CALL)),
    '{"ok": true}',
  ]);
  for (const [tool_choice, expected] of cases) {
    await ask({ tools: [weather, clock], tool_choice });
    expect(["Hello.", OSLO, CLOCK_CALL, CLOCK_CALL + CLOCK_CALL].map(await judge(requests.at(-1).grammar))).toEqual(
      expected,
    );
  }
  const { content } = await ask({ output_config: { format: { type: "json_schema", schema: VERDICT } } });
  expect([content[0].text, (await judge(requests.at(-1).grammar))("Hello.")]).toEqual(['{"ok": true}', false]);
});

test("each ending has its stop reason", async () => {
  const { ask } = await serving(
    ["Yes.", "one END two", "Qz ".repeat(9), { ungrammatical: Array.from(Array(999).keys()).join() }],
    { contextSize: 2048 },
  );
  expect((await ask()).stop_reason).toBe("end_turn");
  expect(await ask({ stop_sequences: ["two", "END"] })).toMatchObject({
    content: [{ text: "one" }],
    stop_reason: "stop_sequence",
    stop_sequence: "END",
  });
  expect((await ask({ max_tokens: 5 })).stop_reason).toBe("max_tokens");
  expect((await ask()).stop_reason).toBe("model_context_window_exceeded");
});

test("a vendor's tool is left out, and a deferred one is declared where it is loaded", async () => {
  const { ask, prompt, requests, events } = await serving([OSLO, CLOCK_CALL, CLOCK_CALL]);
  const tools = [weather, { ...clock, defer_loading: true }, { type: "web_search_20250305", name: "web_search" }];
  const first = await ask({ tools });
  expect(prompt()).not.toMatch(/clock|web_search/);
  expect((await judge(requests[0].grammar))(CLOCK_CALL)).toBe(false);
  expect(events.find(({ type }) => type === "notice").message).toContain("web_search_20250305");

  const found = {
    type: "tool_result",
    tool_use_id: first.content[0].id,
    content: [{ type: "tool_reference", tool_name: "clock" }],
  };
  const second = await ask({
    tools,
    messages: [user("Hi."), { role: "assistant", content: first.content }, user([found])],
  });
  expect(second.usage.cache_read_input_tokens).toBeGreaterThan(first.usage.input_tokens);
  expect(prompt()).toMatch(/<tool_response>.*Tells the time/s);

  const added = {
    role: "system",
    content: [{ type: "tool_addition", tool: { type: "tool_definition", definition: clock } }],
  };
  expect((await ask({ messages: [user("Hi."), added] })).content[0].name).toBe("clock");
});

test.each([4000, 1_000_000])(
  "%i characters overflow in Claude Code's words, and can still be counted",
  async (length) => {
    const { ask, anthropic, body } = await serving([], { contextSize: 4096 });
    const fields = { messages: [user("§".repeat(length))] };
    const { status, error } = await ask({ ...fields, stream: true }).catch((failure) => failure);
    const { input_tokens } = await anthropic.messages.countTokens(body(fields));
    expect([status, input_tokens > 3584]).toEqual([400, true]);
    const message = `prompt is too long: ${input_tokens} tokens > 3584 maximum`;
    expect(error).toEqual({ type: "error", error: { type: "invalid_request_error", message } });
  },
);

test("a call that stays invalid is an error, and is never sent", async () => {
  const { ask, stream } = await serving(Array(4).fill(TOO_FAR));
  await expect(ask({ tools: [weather] })).rejects.toMatchObject({
    status: 502,
    error: { error: { type: "api_error" } },
  });
  const blocks = [];
  const streamed = stream({ tools: [weather] }).on("contentBlock", (block) => blocks.push(block));
  await expect(streamed.finalMessage()).rejects.toThrow(/invalid twice/);
  expect(blocks).toEqual([]);
});
