import { afterAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { ENGINE_KINDS, openTestEngine } from "../support/engines.js";
import { callText, scriptedAgent, watching } from "../support/scripted.js";

const REPLY = callText("reply", { text: "ok" });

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
