import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { GEMMA_CHANNEL } from "../../src/profiles/gemma-channel.js";
import { HARMONY } from "../../src/profiles/harmony.js";
import { MISTRAL_THINK } from "../../src/profiles/mistral.js";
import { PLAIN_JSON } from "../../src/profiles/plain.js";
import { QWEN_JSON } from "../../src/profiles/qwen-think.js";
import { stepGrammar } from "../../src/profiles/step-grammar.js";
import { ThoughtSplitter } from "../../src/profiles/thought-splitter.js";
import { replySpec } from "../../src/tools/reply.js";
import { judge } from "../support/judge.js";
import { nearMisses } from "../support/near-misses.js";
import { callText } from "../support/scripted.js";

const CALLS = { tools: [replySpec], prose: false };
const FREE = { tools: [replySpec], prose: true };
const bounded = (chars, handOff = false) => ({ variant: "bounded", chars, handOff });

describe.each([
  ["Qwen", QWEN_JSON, ["</think>", "<tool_call>"], ["</think>", "<tool_call>"]],
  ["Gemma", GEMMA_CHANNEL, ["<channel|>"], ["<|channel>", "<channel|>", "<|tool_call>"]],
])("%s", (_, profile, closers, notInProse) => {
  const reply = callText("reply", { text: "ok" }, profile);
  const step = (thought) => profile.thought.open + thought + profile.thought.close + reply;

  test("a thought may hold any text but a closer", async () => {
    const accepts = await judge(stepGrammar(profile, { variant: "unbounded" }, CALLS));
    const examples = [["a < b"], ["</td>"], ["<<<<<<< HEAD"], ["ends in <"]];
    const agrees = (text) => accepts(step(text)) === !closers.some((closer) => text.includes(closer));
    fc.assert(fc.property(nearMisses(closers), agrees), { seed: 1, numRuns: 1500, examples });
  });

  test("prose may hold any text but a marker", async () => {
    const accepts = await judge(stepGrammar(profile, { variant: "disabled" }, FREE));
    const agrees = (text) => accepts(`x${text}`) === !notInProse.some((marker) => text.includes(marker));
    fc.assert(fc.property(nearMisses(notInProse), agrees), { seed: 2, numRuns: 1500 });
  });

  test.each([256, 999, 1000, 1001, 1996, 2000, 6000, 131_072])("a bound of %i characters holds", async (chars) => {
    const grammar = stepGrammar(profile, bounded(chars), CALLS);
    const counts = [...grammar.matchAll(/\{(\d+)(?:,(\d*))?\}/g)].flatMap((match) => match.slice(1).map(Number));
    expect(Math.max(...counts.filter(Boolean))).toBeLessThanOrEqual(1000);
    const accepts = await judge(grammar);
    for (const length of [0, chars - 1, chars]) expect(accepts(step("é".repeat(length))), `${length}`).toBe(true);
    expect(accepts(step("é".repeat(chars + 1)))).toBe(false);
  });

  test("the splitter counts a thought's length as the grammar does", async () => {
    const accepts = await judge(stepGrammar(profile, bounded(6), CALLS));
    const agrees = (text) => {
      fc.pre(!closers.some((closer) => text.includes(closer)));
      const splitter = new ThoughtSplitter(profile, "bounded");
      splitter.push(step(`${text}.`));
      return accepts(step(`${text}.`)) === splitter.units <= 6;
    };
    fc.assert(fc.property(nearMisses(closers), agrees), { seed: 3, numRuns: 500 });
  });

  test("at the bound the sentence may end, and then the hand-off is forced", async () => {
    const accepts = await judge(stepGrammar(profile, bounded(10, 'Say "stop".'), CALLS));
    const cut = (rest) => accepts(step(`${"x".repeat(10)}${rest}Say "stop".\n`));
    expect(cut(" and so on. ")).toBe(true);
    expect(cut(`${"y".repeat(119)}.\n\n`)).toBe(true);
    expect(cut(`${"y".repeat(120)}.\n\n`)).toBe(false);
    expect(cut(" one. Two. ")).toBe(false);
    expect(accepts(step("x".repeat(10)))).toBe(false);
  });

  test("an action is 1 to 8 calls, and prose only where allowed", async () => {
    const calls = await judge(stepGrammar(profile, { variant: "disabled" }, CALLS));
    const free = await judge(stepGrammar(profile, { variant: "disabled" }, FREE));
    const texts = ["", reply, reply.repeat(8), reply.repeat(9), "Done.", `Next: ${reply}`, `${reply}Done.`, step("x")];
    expect(texts.map(calls)).toEqual([false, true, true, false, false, false, false, false]);
    expect(texts.map(free)).toEqual([false, true, true, false, true, true, false, false]);
  });
});

test("a model that does not reason gets no prelude", async () => {
  const accepts = await judge(stepGrammar(PLAIN_JSON, bounded(100), CALLS));
  const reply = callText("reply", { text: "ok" });
  expect([reply, `Hm.</think>${reply}`].map(accepts)).toEqual([true, false]);
});

test.each([
  ["Harmony", HARMONY],
  ["Mistral", MISTRAL_THINK],
])(
  "%s: a thought holds no marker, also in its last sentence, and the splitter counts it as the grammar does",
  async (_, profile) => {
    const { open, close, without } = profile.thought;
    const step = (thought) => `${open}${thought}${close}${callText("reply", { text: "ok" }, profile)}`;
    const accepts = await judge(stepGrammar(profile, bounded(6), CALLS));
    const agrees = (text) => {
      const splitter = new ThoughtSplitter(profile, "bounded");
      splitter.push(step(`${text}.`));
      return accepts(step(`${text}.`)) === (splitter.units <= 6 && !without.some((marker) => text.includes(marker)));
    };
    fc.assert(fc.property(nearMisses(without), agrees), { seed: 4, numRuns: 500 });
    const handsOff = await judge(stepGrammar(profile, bounded(2, "Stop."), CALLS));
    expect(["y", without[0]].map((rest) => handsOff(step(`xx${rest}. Stop.\n`)))).toEqual([true, false]);
  },
);
