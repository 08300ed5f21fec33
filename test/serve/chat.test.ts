import { expect, test } from "vitest";
import { judge } from "../support/judge.js";
import { callText } from "../support/scripted.js";
import { CLOCK, OSLO, schemaFormat, serveScripts, TOO_FAR, thought, user, WEATHER } from "./support.js";

const serving = (...scripts) => serveScripts(scripts, { contextSize: 4096 });

test("tool_choice and parallel_tool_calls narrow the grammar, and leave the prompt alone", async () => {
  const clock = callText("clock", {});
  const only = { type: "allowed_tools", allowed_tools: { mode: "auto", tools: [CLOCK] } };
  const cases = [
    [{}, [true, true, true, true]],
    [{ tool_choice: "none" }, [true, false, false, false]],
    [{ tool_choice: "required" }, [false, true, true, true]],
    [{ tool_choice: CLOCK }, [false, false, true, false]],
    [{ tool_choice: only }, [true, false, true, true]],
    [{ parallel_tool_calls: false }, [true, true, true, false]],
  ];
  const { ask, requests } = await serving(...cases.map(([, [prose]]) => (prose ? "Hello." : clock)));
  for (const [fields, expected] of cases) {
    await ask({ tools: [WEATHER, CLOCK], ...fields });
    const accepts = await judge(requests.at(-1).grammar);
    expect(["Hello.", OSLO, clock, clock + clock].map(accepts), JSON.stringify(fields)).toEqual(expected);
    expect(requests.at(-1).prompt).toEqual(requests[0].prompt);
  }
});

test("the budget and the sampling come from the request", async () => {
  const cases = [
    [{ reasoning_effort: "none" }, 0],
    [{ reasoning_effort: "minimal" }, 256],
    [{ reasoning_effort: "low" }, 1024],
    [{ reasoning_effort: "low", thinking_budget_tokens: 100 }, 100],
    [{ chat_template_kwargs: { enable_thinking: false } }, 0],
    [{ thinking_budget_tokens: 0 }, 0],
    [{ thinking_budget_tokens: -1 }, 300],
    [{ thinking_budget_tokens: -1, reasoning_effort: "low" }, 1024],
    [{ reasoning_budget_tokens: 10 }, 64],
    [{ temperature: 0, top_p: null }, 300],
  ];
  const scripts = cases.map(([, budget]) => (budget ? thought("Hm.", "Yes.") : "Yes."));
  const { ask, events, requests } = await serveScripts(scripts, { contextSize: 4096, settings: { thinking: 300 } });
  for (const [fields] of cases) await ask(fields);
  const budgets = events.filter(({ type }) => type === "step_started").map(({ budget }) => budget);
  expect(budgets).toEqual(cases.map(([, budget]) => budget));
  expect(requests.at(-1).sampling).toMatchObject({ temperature: 0, topP: 0.95 });
});

test("an invalid call is repaired once, and never returned", async () => {
  const { ask, stream, warnings } = await serving(`One moment.\n${TOO_FAR}`, OSLO, TOO_FAR, TOO_FAR, TOO_FAR, TOO_FAR);
  const { message } = (await stream({ tools: [WEATHER] })).choices[0];
  expect(message.content).toBe("One moment.");
  expect(message.tool_calls.map((call) => call.function.arguments)).toEqual(['{"city":"Oslo","days":2}']);
  await expect(ask({ tools: [WEATHER] })).rejects.toMatchObject({ status: 502, code: "invalid_model_output" });
  await expect(stream({ tools: [WEATHER] })).rejects.toThrow(/"days" must be <= 7/);
  expect(warnings).toHaveLength(2);
});

test.each(["", "```json\n"])("a bare call after %j is a call, unless quoted or to no tool", async (fence) => {
  const bare = `${fence}{"name": "weather", "arguments": {"city": "Oslo", "days": 2}}`;
  const kept = [`It looks like ${bare}`, bare.replace("weather", "wealth"), '{"name": "wea'];
  const { stream } = await serving(bare, ...kept);
  const next = async () => (await stream({ tools: [WEATHER] })).choices[0].message;
  const { content, tool_calls } = await next();
  expect([content || "", tool_calls]).toMatchObject(["", [{ function: { name: "weather" } }]]);
  for (const prose of kept) expect((await next()).content).toBe(prose);
});

test("a repair's thought is a paragraph of its own", async () => {
  const { ask } = await serving(thought("Nine.", TOO_FAR), thought("Two.", OSLO));
  const { message } = (await ask({ tools: [WEATHER], thinking_budget_tokens: 64 })).choices[0];
  expect(message.reasoning_content).toBe("Nine.\n\nTwo.");
});

test("a seed of -1 is no seed", async () => {
  const { ask, requests } = await serveScripts(["A", "B"], { settings: { seed: undefined } });
  for (const seed of [-1, 7]) await ask({ seed });
  expect(requests.map(({ seed }) => seed)).toEqual([undefined, expect.any(Number)]);
});

test("JSON is checked beyond its grammar, may spell a call, and may give way to one", async () => {
  const list = { type: "array", items: { $ref: "#/$defs/tag" }, $defs: { tag: { type: "string", pattern: "^<" } } };
  const { ask, stream } = await serving('["x"]', '["<tool_call>"]', OSLO, '{"a": 1}');
  const response_format = schemaFormat(list);
  expect((await stream({ response_format })).deltas("content")).toEqual(['["<tool_call>"]']);
  expect((await ask({ response_format, tools: [WEATHER] })).choices[0].finish_reason).toBe("tool_calls");
  expect((await ask({ response_format: { type: "json_object" } })).choices[0].message.content).toBe('{"a": 1}');
});

test("max_tokens cuts prose, and drops a call that it cuts", async () => {
  const long = "Qz ".repeat(30);
  const { ask } = await serving(long, `Now.\n${OSLO}`);
  const { choices, usage } = await ask({ max_tokens: 10 });
  expect(usage.completion_tokens).toBe(10);
  expect(choices[0]).toMatchObject({ finish_reason: "length", message: { content: expect.stringMatching(/^Qz Q/) } });
  const [cut] = (await ask({ tools: [WEATHER], max_tokens: 30 })).choices;
  expect(cut).toMatchObject({ finish_reason: "length", message: { content: "Now." } });
  expect(cut.message.tool_calls).toBeUndefined();
});

test("a stop string ends the prose, but not a thought or a call", async () => {
  const { ask, stream } = await serving(thought("END\n", `one EN two END ${"Qz ".repeat(99)}`), `\n\nA\nB`, OSLO);
  const { choices, usage } = await stream({ stop: ["END"], thinking_budget_tokens: 64 });
  expect(choices[0]).toMatchObject({ finish_reason: "stop", message: { content: "one EN two" } });
  expect(usage.completion_tokens).toBeLessThan(40);
  expect(usage.prompt_tokens).toBeGreaterThan(0);
  expect((await ask({ stop: "\n" })).choices[0].message.content).toBe("A");
  expect((await ask({ stop: "Oslo", tools: [WEATHER] })).choices[0].finish_reason).toBe("tool_calls");
});

test("a thought comes back only in the conversation that it was part of", async () => {
  const thinking = (words) => thought(words, "Yes.");
  const scripts = [thinking("@@@"), ...Array(4).fill(thinking("")), thinking("###"), thinking("")];
  const { ask, prompt } = await serveScripts(scripts, { contextSize: 4096, settings: { thinking: 64 } });
  const seesThought = async (opening, fields) => {
    await ask({ messages: [...opening, { role: "assistant", content: "Yes." }, user("Why?")], ...fields });
    return /[@#]/.test(prompt());
  };
  await ask();
  expect(await seesThought([user("Ho.")])).toBe(false);
  expect(await seesThought([{ role: "system", content: "Other." }, user("Hi.")])).toBe(false);
  expect(await seesThought([user("Hi.")], { user: "another" })).toBe(false);
  expect(await seesThought([user("Hi.")])).toBe(true);
  // A second client now has the very same history.
  await ask();
  expect(await seesThought([user("Hi.")])).toBe(false);
});

test("thoughts that were put back give way before they crowd out the next one", async () => {
  const scripts = Array(5).fill(thought("@".repeat(1000), "Yes."));
  const { ask, events } = await serveScripts(scripts, { contextSize: 4096, settings: { thinking: 1000 } });
  const messages = [];
  const sizes = [];
  for (const _ of scripts) {
    messages.push(user("Sure?"));
    sizes.push(Math.floor((await ask({ messages })).usage.prompt_tokens / 1000));
    messages.push({ role: "assistant", content: "Yes." });
  }
  expect(sizes).toEqual([0, 1, 2, 0, 1]);
  expect(events.filter(({ prelude }) => prelude === "disabled")).toEqual([]);
});

test("fields are taken as llama-server takes them", async () => {
  const name = `mcp__${"x".repeat(70)}:get/it`;
  const { ask, requests, events } = await serving(callText(name, {}), "Two words.", '{"a": 1}');
  const tools = [{ function: { name, parameters: [] } }, CLOCK, CLOCK, { type: "web_search" }];
  const odd = { max_tokens: -1, top_k: -1, top_p: 7, temperature: 3, stop: "", reasoning_effort: "", logit_bias: [] };
  expect((await ask({ tools, ...odd })).choices[0].message.tool_calls[0].function.name).toBe(name);
  expect(requests[0].sampling).toMatchObject({ topK: 0, topP: 1, temperature: 3 });
  expect((await ask({ tools, max_tokens: 0, stop: ["", null] })).choices[0].message.content).toBe("T");
  expect(events.filter(({ type }) => type === "notice")).toMatchObject([
    { message: expect.stringContaining('"web_search" are left out') },
  ]);
  await ask({ response_format: { type: "json_object", schema: { type: "object", required: ["a"] } } });
  expect(["{}", '{"a": 1}'].map(await judge(requests[2].grammar))).toEqual([false, true]);
});

const withFields = (fields) => ({ type: "function", function: fields });
test.each([
  [{ messages: [] }, "messages", /messages/],
  [{ messages: [{ role: "robot", content: "" }] }, "messages[0].role", /role/],
  [{ n: 2 }, "n", /one request/],
  [{ max_tokens: "many" }, "max_tokens", /max_tokens/],
  [{ thinking_budget_tokens: "0" }, "thinking_budget_tokens", /"off" or "unbounded"/],
  [{ reasoning_effort: "lots" }, "reasoning_effort", /low, medium/],
  [{ tool_choice: "required" }, "tool_choice", /no tool/],
  [{ tools: [WEATHER], tool_choice: CLOCK }, "tool_choice", /"clock"/],
  [{ tools: [CLOCK, withFields({ name: "clock", description: "Another." })] }, "tools[1].function.name", /Two tools/],
  [{ tools: [withFields({ name: "a>\nb" })] }, "tools[0].function.name", /control character/],
  [{ tools: [withFields({ name: "x", parameters: { type: "array" } })] }, "tools[0].function.parameters", /object/],
])("refuses %j", async (fields, param, message) => {
  const { ask } = await serving();
  const expected = { status: 400, type: "invalid_request_error", param, message: expect.stringMatching(message) };
  await expect(ask({ ...fields, stream: true })).rejects.toMatchObject(expected);
});

test.each([5000, 1_000_000])("a message of %i characters overflows the context", async (length) => {
  const { ask } = await serving();
  const asked = ask({ messages: [user("§".repeat(length))], stream: true });
  await expect(asked).rejects.toMatchObject({ status: 400, code: "context_length_exceeded" });
});
