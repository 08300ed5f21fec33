import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { defineTool } from "../../src/index.js";
import { readSidecars } from "../../src/sessions/sidecars.js";
import { ENGINE_KINDS, openTestEngine, scriptGrammar } from "../support/engines.js";
import { judge } from "../support/judge.js";
import { callText as call, scriptedAgent } from "../support/scripted.js";

const files = { "a.txt": "alpha\n" };
const readA = call("read", { path: "a.txt" });
const reply = (text) => call("reply", { text });

describe.each(ENGINE_KINDS)("%s engine", (kind) => {
  const opening = openTestEngine(kind, "smollm3", { slots: 3 });
  afterAll(async () => (await opening).dispose());
  const start = async (scripts, settings) => scriptedAgent(await opening, scripts, { files, maxCalls: 8, ...settings });
  const delegate = (type, goal = "Look at a.txt") => call("delegate", { goal, type });
  const sidecarsOf = ({ home, agent }) => readSidecars(join(home, "sessions", agent.sessionId), expect.unreachable);

  test("an argument that repeats without end is stopped early; 200 like rows are written", async () => {
    const opened = scriptGrammar('<tool_call>\n{"name": "write", "arguments": {"path": "x", "content": "');
    const endless = { grammar: `${opened} again\nagain ::= "and so on " again` };
    const rows = "0,0,none\n".repeat(200);
    const { run, read } = await start([endless, call("write", { path: "x", content: rows }), "Done."]);
    const { of } = await run();
    expect(of("llm_completion")[0].completionTokens).toBeLessThan(1200);
    expect(of("tool_result")).toMatchObject([{ ok: true }]);
    expect(read("x")).toBe(rows);
  });

  test("twenty steps, a follow-up after midnight and a budget change evaluate only new tokens", async () => {
    const steps = Array.from({ length: 20 }, (_, index) => call("write", { path: `f${index}`, content: "the end" }));
    const { run, agent, requests } = await start([...steps, "Done.", `Why not.</think>${reply("Yes.")}`]);
    const first = await run();
    vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 86_400_000 });
    onTestFinished(() => vi.useRealTimers());
    agent.thinking = "low";
    const usages = [...first.of("llm_completion"), ...(await run("Sure?")).of("llm_completion")];
    expect(usages.at(-1).budget).toBe(1024);
    for (const [index, usage] of usages.slice(1).entries()) {
      const before = usages[index];
      expect(requests[index + 1].prompt.slice(0, before.promptTokens)).toEqual(requests[index].prompt);
      expect(usage.cachedTokens).toBeGreaterThanOrEqual(before.promptTokens + before.completionTokens - 1);
    }
  });

  test.each(["thought_delta", "tool_call"])("an abort at %s ends the turn, and the next one works", async (moment) => {
    const { agent, run } = await start(
      [`Hm.</think>${call("shell", { command: "sleep 30" })}`, `</think>${reply("Back.")}`],
      {
        thinking: 64,
      },
    );
    const controller = new AbortController();
    const events = [];
    for await (const event of agent.run("Wait.", { signal: controller.signal })) {
      events.push(event);
      if (event.type === moment) controller.abort();
    }
    expect(events.at(-1)).toMatchObject({ type: "turn_finished", reason: "interrupted" });
    expect((await run("Go on.")).reply).toBe("Back.");
  });

  describe("resuming", () => {
    test("after midnight, with AGENTS.md changed, renders the same tokens and reads nothing again", async () => {
      const first = await start([readA, "Done."], {
        files: { ...files, "AGENTS.md": "\uFEFFUse tabs.\r\nBe kind.\r\n" },
      });
      const last = (await first.run()).of("llm_completion").at(-1);
      expect(first.agent.transcript.preamble.system).toMatch(/:\nUse tabs\.\nBe kind\.$/);
      await first.agent.dispose();
      writeFileSync(join(first.cwd, "AGENTS.md"), "Use spaces.");
      vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 86_400_000 });
      onTestFinished(() => vi.useRealTimers());

      const second = await start([reply("Yes.")], { home: first.home, cwd: first.cwd, resume: first.agent.sessionId });
      const { of } = await second.run("Sure?");
      expect(second.requests[0].prompt.slice(0, last.promptTokens)).toEqual(first.requests[1].prompt);
      expect(of("llm_completion")[0].cachedTokens).toBeGreaterThanOrEqual(
        last.promptTokens + last.completionTokens - 1,
      );
    });

    test("on a model of another family renders the steps anew, and not their ids", async () => {
      const first = await start([readA, "Done."]);
      await first.run();
      await first.agent.dispose();
      const gemma = await openTestEngine(kind, "gemma4");
      onTestFinished(() => gemma.dispose());
      const script = '<|tool_call>call:reply{text:<|"|>Yes.<|"|>}<tool_call|>';
      const second = await scriptedAgent(gemma, [script], {
        home: first.home,
        cwd: first.cwd,
        resume: first.agent.sessionId,
      });
      expect((await second.run("Sure?")).reply).toBe("Yes.");
      expect(second.requests[0].prompt).toContain((await gemma.tokenize("<|tool_call>", true))[0]);
    });
  });

  test("a child starts fresh on its own budget, returns its last reply alone, and leaves the parent's cache", async () => {
    const child = [`</think>${reply("Looking.")}${readA}`, "Seen.</think>It says alpha."];
    const started = await start([delegate("explorer"), ...child, "Alpha."], { subagentThinking: "low" });
    const { of, reply: answer } = await started.run("A secret of the parent.");
    expect(of("tool_result")).toMatchObject([{ tool: "delegate", ok: true, output: "It says alpha." }]);
    expect([answer, of("progress_note")]).toEqual(["Alpha.", []]);
    const inner = of("subagent_event").map(({ event }) => event);
    expect(inner.find(({ type }) => type === "llm_completion").budget).toBe(1024);

    const [before, after] = of("llm_completion");
    expect(after.cachedTokens).toBeGreaterThanOrEqual(before.promptTokens + before.completionTokens - 1);
    const secret = (await (await opening).tokenize(" secret", false)).join();
    expect(started.requests.map(({ prompt }) => prompt.join().includes(secret))).toEqual([true, false, false, true]);
    const offers = await judge(started.requests[1].grammar);
    expect([call("write", { path: "a", content: "" }), delegate("worker")].map(offers)).toEqual([false, false]);
    expect(await sidecarsOf(started)).toMatchObject([
      {
        goal: "Look at a.txt",
        type: "explorer",
        toolsUsed: ["read"],
        steps: 2,
        result: "It says alpha.",
        error: null,
      },
    ]);
  });

  test("read-only children run together", async () => {
    const arrivals = [];
    const meet = () =>
      new Promise((resolve) => {
        if (arrivals.push(resolve) === 2) for (const release of arrivals) release("met");
      });
    const tools = [
      defineTool({ name: "meet", description: "", schema: { type: "object" }, effects: "read", run: meet }),
    ];
    const scripts = [
      delegate("explorer", "A") + delegate("explorer", "B"),
      call("meet", {}),
      call("meet", {}),
      "Met.",
      "Met.",
      "Ok.",
    ];
    const { of } = await (await start(scripts, { hooks: { tools }, subagentThinking: "off" })).run();
    expect(of("tool_result").map(({ output }) => output)).toEqual(["Met.", "Met."]);
  });
});
