import { afterAll, describe, expect, onTestFinished, test } from "vitest";
import { boundHolds } from "../../src/models/probes.js";
import { selectProfile } from "../../src/profiles/select.js";
import { replySpec } from "../../src/tools/reply.js";
import { ENDLESS_GRAMMAR, ENGINE_KINDS, openTestEngine } from "../support/engines.js";
import { callText, scriptedAgent } from "../support/scripted.js";

const HAND_OFF = "Time is up, so I will go with what I have.";

/** The first step of the endless thinker under curb's own grammar. */
async function firstStep(engine, settings) {
  const { agent, requests } = await scriptedAgent(engine, [null, null], { yes: false, ...settings });
  for await (const event of agent.run("Think.")) {
    if (event.type === "turn_finished") throw new Error(event.error);
    if (event.type === "llm_completion") return { usage: event, entry: agent.transcript.entries[1], requests };
  }
}

describe.each(ENGINE_KINDS)("%s engine", (kind) => {
  async function open(family, options) {
    const engine = await openTestEngine(kind, family, options);
    onTestFinished(() => engine.dispose());
    return engine;
  }

  describe("the endless thinker", () => {
    const opening = openTestEngine(kind, "qwen3");
    afterAll(async () => (await opening).dispose());

    test.each([64, 499, 500, 1500, 8000])("is cut at exactly 4 × %i characters, and then calls", async (budget) => {
      const { usage, entry, requests } = await firstStep(await opening, { thinking: budget, handOff: false });
      expect(usage).toMatchObject({ prelude: "bounded", budget, cut: true, reasoningChars: 4 * budget });
      expect(usage.reasoningTokens).toBeGreaterThan(budget / 4);
      expect(usage.reasoningTokens).toBeLessThan(usage.completionTokens);
      expect(entry.calls.length).toBeGreaterThan(0);
      expect(requests).toHaveLength(1);
      expect(requests[0].maxTokens).toBeGreaterThanOrEqual(budget + 512 + 16);
    });

    test("ends its sentence and hands off", async () => {
      const { usage, entry } = await firstStep(await opening, { thinking: 64 });
      expect(usage.reasoningChars).toBeGreaterThanOrEqual(256);
      expect(usage.reasoningChars).toBeLessThanOrEqual(256 + 120);
      expect(entry.sampled.text).toContain(`${HAND_OFF}\n</think>`);
      expect(entry.reasoning).not.toContain(HAND_OFF);
    });

    test("does not think under off", async () => {
      const { usage, entry } = await firstStep(await opening, { thinking: "off" });
      expect(usage).toMatchObject({
        prelude: "disabled",
        budget: 0,
        cut: false,
        reasoningChars: 0,
        reasoningTokens: 0,
      });
      expect(entry.calls.length).toBeGreaterThan(0);
    });

    test("leaves neither reasoning nor a marker in the reply of a step that was cut", async () => {
      const words = `${" the".repeat(64)}. ${HAND_OFF}\n</think>\n\nThe answer.`;
      const { run } = await scriptedAgent(await opening, [words, "The answer."], {
        thinking: 64,
        actionRule: "always-free",
      });
      const { reply, of } = await run();
      expect(reply).toBe("The answer.");
      expect(of("llm_completion")[0].cut).toBe(true);
    });

    test.each([
      ["off", /only a call is allowed/],
      [64, /ignored curb's grammar/],
    ])("an engine that drops the grammar is a loud error under %s", async (thinking, message) => {
      const dropped = { grammar: ENDLESS_GRAMMAR };
      const { end, of } = await (await scriptedAgent(await opening, [dropped, dropped], { thinking })).run();
      expect(end).toMatchObject({ reason: "failed", error: expect.stringMatching(message) });
      expect(of("tool_result")).toEqual([]);
    });

    test("the doctor's probe tells a grammar that holds from one that is dropped", async () => {
      const engine = await opening;
      const dropping = {
        tokenize: (text, special) => engine.tokenize(text, special),
        generate: (request) => engine.generate({ ...request, grammar: ENDLESS_GRAMMAR }),
      };
      const probe = (each) => boundHolds(each, selectProfile("qwen-think"), [replySpec], new AbortController().signal);
      expect([await probe(engine), await probe(dropping)]).toEqual([true, false]);
    });
  });

  test.each(["qwen35", "smollm3", "gemma4"])("%s is cut at its bound too", async (family) => {
    const { usage, entry } = await firstStep(await open(family), { thinking: 100, handOff: false });
    // A run that starts like a closer counts as one character.
    const runs = entry.reasoning.split("<").length - 1;
    expect(usage.cut).toBe(true);
    expect(usage.reasoningChars).toBeGreaterThanOrEqual(400);
    expect(usage.reasoningChars).toBeLessThanOrEqual(400 + 10 * runs);
    expect(entry.calls.length).toBeGreaterThan(0);
  });

  test("the backstop ends a thought whose tokens are short, and the step goes on from the cache", async () => {
    const engine = await open("qwen3", { favour: "bytes" });
    const reply = callText("reply", { text: "ok" });
    const { agent, run, requests } = await scriptedAgent(engine, [null, reply], { thinking: 200 });
    const { of, end } = await run();
    expect(of("llm_completion")[0]).toMatchObject({ cut: true, reasoningTokens: 298 });
    expect(agent.transcript.entries[1].sampled.text).toContain(`\n\n${HAND_OFF}\n</think>\n\n<tool_call>`);
    expect(requests[1].prompt.slice(0, requests[0].prompt.length)).toEqual(requests[0].prompt);
    expect(end.reason).toBe("reply");
  });

  test("an unbounded thought stops where the action's room begins", async () => {
    const engine = await open("qwen3", { contextSize: 4096 });
    // The stand-in spells the coding prompt letter by letter, which would leave no room.
    const settings = { thinking: "unbounded", hooks: { system: "Be brief.", builtinTools: ["read"] } };
    const { run } = await scriptedAgent(engine, [null, callText("reply", { text: "ok" })], settings);
    const { of, reply } = await run();
    const [usage] = of("llm_completion");
    expect(usage).toMatchObject({ prelude: "unbounded", budget: null, cut: true });
    expect(usage.reasoningTokens).toBe(4096 - usage.promptTokens - 512 - 16);
    expect(reply).toBe("ok");
  });
});
