import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { z } from "zod";
import { LOOP_WARNING, NOTE_EXPLAINED } from "../../src/agent/wording.js";
import { defineTool } from "../../src/index.js";
import { judge } from "../support/judge.js";
import { scriptEngine } from "../support/script-engine.js";
import { callText as call, scriptedAgent } from "../support/scripted.js";

const files = { "a.txt": "alpha\n", "b.txt": "beta\n" };
const readA = call("read", { path: "a.txt" });
const readB = call("read", { path: "b.txt" });
const reply = (text) => call("reply", { text });
const allows = async (request, text) => (await judge(request.grammar))(text);
const told = (agent) =>
  agent.transcript.entries.flatMap((entry) => entry.results?.map(({ output }) => output) ?? entry.text ?? []);

const start = async (scripts, settings) => scriptedAgent(scriptEngine(), scripts, { files, ...settings });

test("a task runs to its reply, with the documented events", async () => {
  const { run, agent } = await start([readA, reply("It says alpha.")]);
  const { events } = await run();
  expect(events.filter(({ type }) => !/delta|progress$|step_started/.test(type))).toMatchObject([
    {
      type: "session_started",
      sessionId: agent.sessionId,
      profile: "qwen-think",
      scaffold: "light",
      contextSize: 32_768,
    },
    { type: "llm_completion", step: 1 },
    { type: "tool_call", tool: "read" },
    { type: "tool_result", tool: "read", ok: true, output: expect.stringContaining("alpha") },
    { type: "step_finished", step: 1, summary: "read", progressNote: null },
    { type: "llm_completion", step: 2 },
    { type: "reply", text: "It says alpha." },
    { type: "step_finished", step: 2 },
    { type: "turn_finished", reason: "reply" },
  ]);
  expect(agent.transcript.entries[0].preface).toContain("b.txt");
});

test("a reply beside other calls is a progress note, explained once a turn", async () => {
  const scripts = [reply("One.") + readA, readB + reply("Two."), `Three.\n${readA}`, reply("Almost.") + reply("Done.")];
  const { run, agent } = await start(scripts);
  const { of } = await run();
  expect(of("progress_note").map(({ text }) => text)).toEqual(["One.", "Two.", "Three.", "Almost."]);
  expect(of("step_finished")[0].progressNote).toBe("One.");
  expect(of("tool_result")).toHaveLength(3);
  expect(of("reply")).toMatchObject([{ text: "Done." }]);
  expect(told(agent).filter((text) => text === NOTE_EXPLAINED)).toHaveLength(1);
});

test.each([
  ["by-state", [false, true, false]],
  ["calls-only", [false, false, false]],
  ["always-free", [true, true, true]],
])("under %s, prose at the start, after success and after failure is %j", async (actionRule, expected) => {
  const { run, requests } = await start([readA, call("read", { path: "none" }), reply("No.")], { actionRule });
  await run();
  expect(await Promise.all(requests.map((request) => allows(request, "Done.")))).toEqual(expected);
});

test("adaptive thinks only after a failure", async () => {
  const scripts = [readA, call("read", { path: "none" }), `</think>${reply("No.")}`];
  const { of } = await (await start(scripts, { thinking: "adaptive" })).run();
  expect(of("llm_completion").map(({ budget }) => budget)).toEqual([0, 0, 512]);
});

describe("an invalid call", () => {
  const run = vi.fn(() => "ran");
  const schema = z.object({ id: z.string().regex(/^\d+$/) });
  const hooks = { tools: [defineTool({ name: "fetch", description: "Fetch.", schema, effects: "read", run })] };
  const invalid = call("write", { path: "new.txt", content: "x" }) + call("fetch", { id: "abc" });

  test("runs nothing and gets a repair step, under off with the disabled marker", async () => {
    run.mockClear();
    const started = await start([invalid, call("fetch", { id: "12" }), "Done."], { hooks });
    const { of, end } = await started.run();
    expect(of("tool_result").map(({ ok }) => ok)).toEqual([false, false, true]);
    expect(of("tool_result")[1].output).toContain('"id"');
    expect(run.mock.calls.map(([args]) => args)).toEqual([{ id: "12" }]);
    expect(existsSync(join(started.cwd, "new.txt"))).toBe(false);
    expect(started.requests[1].prompt.slice(-6)).toEqual(started.requests[0].prompt.slice(-6));
    expect(end.reason).toBe("reply");
  });

  test("ends the turn when the repair is invalid too", async () => {
    const { end } = await (await start([invalid, invalid], { hooks })).run();
    expect(end).toMatchObject({ reason: "failed", steps: 2, error: expect.stringContaining("twice") });
  });
});

test("a write that the context cuts short does not run, and the model is told why", async () => {
  const small = scriptEngine("qwen3", { contextSize: 8192 });
  const content = Array.from({ length: 2000 }, (_, index) => index).join(" ");
  const scripts = [call("write", { path: "big.txt", content }), reply("Too big.")];
  const { run, agent, cwd } = await scriptedAgent(small, scripts);
  expect((await run()).reply).toBe("Too big.");
  expect(existsSync(join(cwd, "big.txt"))).toBe(false);
  expect(told(agent).at(-1)).toMatch(/cut off.*nothing ran/);
});

test("A, B, A, B gets a warning and then a forced reply", async () => {
  const { run, agent, requests } = await start([readA, readB, readA, readB, readA, reply("Stuck.")]);
  expect((await run()).end).toMatchObject({ reason: "loop_guard", steps: 6 });
  expect(told(agent).filter((text) => text === LOOP_WARNING)).toHaveLength(1);
  expect(await allows(requests[5], readA)).toBe(false);
});

test("edit-and-test cycles go on although the test keeps failing alike", async () => {
  const cycles = [1, 2, 3, 4].flatMap((count) => [
    call("edit", { path: "a.txt", old: "alpha", new: `alpha${count}` }),
    call("shell", { command: "exit 1" }),
  ]);
  const { run, agent } = await start([...cycles, reply("Done.")]);
  expect((await run()).end.reason).toBe("reply");
  expect(told(agent)).not.toContain(LOOP_WARNING);
});

test("the last allowed step has an unbounded thought and can only reply", async () => {
  const long = `${"word ".repeat(200)}</think>`;
  const { run, requests } = await start([`</think>${readA}`, long + reply("So far.")], { maxSteps: 2, thinking: 64 });
  const { of, end } = await run();
  expect(of("llm_completion")[1]).toMatchObject({ prelude: "unbounded", reasoningChars: 1000, cut: false });
  expect(await allows(requests[1], `</think>${readA}`)).toBe(false);
  expect(end.reason).toBe("max_steps");
});

test("a read and a write of the same file in one step keep the file", async () => {
  const { run, read } = await start([readA + call("write", { path: "a.txt", content: "guess" }), reply("Oh.")]);
  expect((await run()).of("tool_result").map(({ ok }) => ok)).toEqual([true, false]);
  expect(read("a.txt")).toBe("alpha\n");
});
