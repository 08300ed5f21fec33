import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { statePaths } from "../../src/config/paths.js";
import { rewriteLog } from "../../src/sessions/rewrite.js";
import { readSidecars } from "../../src/sessions/sidecars.js";
import { ENGINE_KINDS, openTestEngine } from "../support/engines.js";
import { judge } from "../support/judge.js";
import { callText, collect, scriptedAgent } from "../support/scripted.js";

const REPLY = callText("reply", { text: "ok" });

/** The events of a turn, each of which `watch` sees as it comes. With `untilType`, only up to the first of that type. */
async function watching(stream, watch, untilType = undefined) {
  async function* seen() {
    for await (const event of stream) {
      watch(event);
      yield event;
      if (event.type === untilType) return;
    }
  }
  return collect(seen());
}

describe.each(ENGINE_KINDS)("a running thought on the %s engine", (kind) => {
  const opening = openTestEngine(kind, "qwen3");
  afterAll(async () => (await opening).dispose());

  test("ends when told to answer now", async () => {
    const { agent } = await scriptedAgent(await opening, [null, REPLY], { thinking: 4000 });
    expect(agent.answerNow()).toBe(false);
    const { of, reply } = await watching(agent.run("Think."), ({ type, tokens }) => {
      if (type === "thought_delta" && tokens === 20) expect(agent.answerNow()).toBe(true);
      if (type === "action_delta") expect(agent.answerNow()).toBe(false);
    });
    expect(of("llm_completion")[0]).toMatchObject({ cut: true, reasoningTokens: 20 });
    expect(reply).toBe("ok");
  });

  // On a server the thinker spells the script in short tokens, and meets the backstop first.
  test.runIf(kind === "local")("hands off once when told to answer now during its hand-off", async () => {
    const words = `${" the".repeat(64)}.`;
    const step = `${words} Time is up, so I will go with what I have.\n</think>\n\n${REPLY}`;
    const { agent } = await scriptedAgent(await opening, [step], { thinking: 64 });
    let thought = "";
    const { reply } = await watching(agent.run("Think."), ({ type, text }) => {
      if (type !== "thought_delta") return;
      thought += text;
      if (thought.includes("Time")) agent.answerNow();
    });
    expect(reply).toBe("ok");
    expect(agent.transcript.entries[1]).toMatchObject({ reasoning: words, sampled: { text: step } });
  });

  test.each(["qwen3", "gemma4"])("of %s goes on to twice its bound when told to think longer", async (family) => {
    const engine = await openTestEngine(kind, family);
    onTestFinished(() => engine.dispose());
    const { agent, requests } = await scriptedAgent(engine, [null, null], { thinking: 100, handOff: false });
    let asked = false;
    const watch = ({ type, tokens }) => {
      if (type === "thought_delta" && tokens >= 20 && !asked) asked = agent.thinkLonger();
    };
    const { of, end } = await watching(agent.run("Think."), watch, "llm_completion");
    expect(of("budget_changed")).toEqual([{ type: "budget_changed", step: 1, budget: 200 }]);
    expect(end).toMatchObject({ budget: 200, cut: true });
    const runs = agent.transcript.entries[1].reasoning.split("<").length - 1;
    expect(end.reasoningChars).toBeGreaterThanOrEqual(800);
    expect(end.reasoningChars).toBeLessThanOrEqual(800 + 10 * runs);
    expect(requests[1].prompt.slice(0, requests[0].prompt.length)).toEqual(requests[0].prompt);
  });

  test("keeps to a time, on a clock that gives each token 100 ms", async () => {
    const { agent } = await scriptedAgent(await opening, [null, REPLY, null, REPLY], { thinking: "20s" });
    let now = performance.now();
    const clock = vi.spyOn(performance, "now").mockImplementation(() => now);
    onTestFinished(() => clock.mockRestore());
    const tick = ({ type }) => {
      if (type === "thought_delta") now += 100;
    };
    const first = await watching(agent.run("Think."), tick);
    const second = await watching(agent.run("Again."), tick);
    expect(first.of("budget_changed")).toMatchObject([{ budget: 200 }]);
    expect(second.of("step_started")).toMatchObject([{ budget: 200 }]);
    for (const { of } of [first, second]) {
      const [{ reasoningTokens, cut }] = of("llm_completion");
      expect([cut, reasoningTokens >= 170, reasoningTokens <= 201]).toEqual([true, true, true]);
    }
  });
});

describe("between steps", () => {
  const opening = openTestEngine("local", "qwen3");
  afterAll(async () => (await opening).dispose());
  const files = { "a.txt": "one\n", "b.txt": "two\n" };

  test("text typed during the reply's step makes the turn go on", async () => {
    const { agent } = await scriptedAgent(await opening, [REPLY, callText("reply", { text: "and that" })]);
    const { of, end } = await watching(agent.run("Do this."), ({ type, step }) => {
      if (type === "step_started" && step === 1) agent.steer("Also that.");
    });
    expect(of("user_message")).toEqual([{ type: "user_message", text: "Also that." }]);
    expect(of("reply").map(({ text }) => text)).toEqual(["ok", "and that"]);
    expect(agent.transcript.entries.map(({ role }) => role)).toEqual(["user", "assistant", "user", "assistant"]);
    expect(end.reason).toBe("reply");
  });

  test("typed text that has not joined survives a compaction, a rewrite and a resume", async () => {
    const big = { "a.txt": "many words ".repeat(300) };
    const script = [callText("read", { path: "a.txt" }), REPLY, { grammar: 'root ::= "Done: read.\\n"' }];
    const { agent, run, home, cwd } = await scriptedAgent(await opening, script, { files: big });
    await run();
    agent.steer("One more thing.");
    const [{ tokensBefore, tokensAfter }] = (await collect(agent.compact())).of("compaction");
    expect(tokensAfter).toBeLessThan(tokensBefore - 200);
    await agent.close();
    await rewriteLog(join(statePaths({ CURB_HOME: home }).sessions, `${agent.sessionId}.ndjson`));

    const resumed = await scriptedAgent(await opening, [REPLY], { home, cwd, resume: agent.sessionId });
    const { of } = await collect(resumed.agent.run());
    expect(of("user_message")).toMatchObject([{ text: "One more thing." }]);
  });

  test("a short history is not compacted", async () => {
    const { agent, run } = await scriptedAgent(await opening, [REPLY]);
    await run();
    expect((await collect(agent.compact())).events).toMatchObject([{ message: "There is nothing to compact." }]);
  });

  test("planning narrows the grammar, and leaves the earlier prompt alone", async () => {
    const { agent, run, requests } = await scriptedAgent(await opening, [REPLY, REPLY, REPLY]);
    for (const plan of [false, true, false]) {
      agent.plan = plan;
      await run();
    }
    const calls = [
      callText("read", { path: "a" }),
      callText("write", { path: "a", content: "" }),
      callText("shell", { command: "ls" }),
      callText("delegate", { goal: "x" }),
    ];
    const admitted = async ({ grammar }) => calls.map(await judge(grammar)).filter(Boolean).length;
    expect(await Promise.all(requests.map(admitted))).toEqual([4, 1, 4]);
    expect(requests[2].prompt.slice(0, requests[0].prompt.length)).toEqual(requests[0].prompt);
    expect(agent.transcript.entries.at(-2).preface).toMatch(/^Planning is over/);
  });

  test("planning narrows the next step of a subagent that is already running", async () => {
    const script = [callText("delegate", { goal: "x" }), callText("read", { path: "a.txt" }), REPLY, REPLY];
    const beginPlanning = () => {
      agent.plan = true;
      return script[1];
    };
    const settings = { files, subagentThinking: "off" };
    const { agent, run, requests } = await scriptedAgent(await opening, script.with(1, beginPlanning), settings);
    await run();
    const admitsShell = async ({ grammar }) => (await judge(grammar))(callText("shell", { command: "ls" }));
    expect(await Promise.all(requests.map(admitsShell))).toEqual([true, true, false, false]);
  });

  test("a file whose text a compaction between turns removed no longer counts as seen", async () => {
    const big = { "a.txt": "many words ".repeat(300) };
    const steps = [
      callText("read", { path: "a.txt" }),
      REPLY,
      callText("write", { path: "a.txt", content: "" }),
      REPLY,
    ];
    const next = ({ grammar }) => (grammar.includes("summary-item") ? { grammar: 'root ::= "\\n"' } : steps.shift());
    const { agent, run, read } = await scriptedAgent(await opening, Array(5).fill(next), { files: big });
    await run();
    expect((await collect(agent.compact())).of("compaction")).toHaveLength(1);
    expect((await run()).of("tool_result")[0].output).toMatch(/^Not written/);
    expect(read("a.txt")).toBe(big["a.txt"]);
  });

  test("closing interrupts the turn, waits for its subagent, and takes no more messages", async () => {
    const script = [callText("delegate", { goal: "x" }), callText("shell", { command: "sleep 30" })];
    const { agent, home } = await scriptedAgent(await opening, script, { subagentThinking: "off" });
    const events = [];
    for await (const event of agent.run("Go.")) {
      events.push(event);
      if (event.event?.type !== "tool_call") continue;
      await agent.close();
      const sidecars = await readSidecars(join(home, "sessions", agent.sessionId), expect.unreachable);
      expect(sidecars).toMatchObject([{ error: "interrupted" }]);
    }
    expect(events.filter(({ event }) => event?.type === "tool_call")).toHaveLength(1);
    expect(events.at(-1)).toMatchObject({ type: "turn_finished", reason: "interrupted" });
    expect(() => agent.steer("Lost?")).toThrow("resume its session");
  });

  test("undo restores the last changing turn's files, and refuses one that has changed since", async () => {
    const edit = (path, old, text) => callText("edit", { path, old, new: text });
    const second = [edit("a.txt", "1", "I"), edit("a.txt", "I", "i"), edit("b.txt", "two", "2")];
    const more = [callText("write", { path: "c.txt", content: "new" }), callText("shell", { command: "true" })];
    const script = [edit("a.txt", "one", "1"), REPLY, ...second, ...more, REPLY, REPLY];
    const { agent, run, read, cwd } = await scriptedAgent(await opening, script, { files });
    for (let turn = 0; turn < 3; turn++) await run();
    writeFileSync(join(cwd, "b.txt"), "mine\n");

    expect(await agent.undo()).toEqual({ restored: ["a.txt", "c.txt"], refused: ["b.txt"], ranCommands: true });
    expect([read("a.txt"), read("b.txt"), existsSync(join(cwd, "c.txt"))]).toEqual(["1\n", "mine\n", false]);
    expect(agent.transcript.entries.at(-1).text).toContain("a.txt, c.txt");
    expect((await agent.undo()).restored).toEqual([]);
    await expect(agent.run().next()).rejects.toThrow("last turn is finished");
  });
});
