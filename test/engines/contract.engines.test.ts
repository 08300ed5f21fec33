import { beforeAll, describe, expect, it, onTestFinished } from "vitest";
import { CurbError } from "../../src/core/errors.js";
import type { TokenEngine } from "../../src/engines/engine.js";
import {
  ENGINE_KINDS,
  generateAll,
  openTestEngine,
  scriptGrammar,
  TEST_SAMPLING,
  testRequest,
} from "../support/engines.js";

const CONTEXT = 3000;

describe.each(ENGINE_KINDS)("the %s engine", (kind) => {
  let engine: TokenEngine;
  beforeAll(async () => {
    engine = await openTestEngine(kind, "smollm3", { contextSize: CONTEXT });
    return () => engine.dispose();
  });

  it("describes itself", () => {
    expect(engine.info).toMatchObject({ kind, model: "thinker-smollm3", contextSize: CONTEXT });
    expect(engine.info.chatTemplate).toContain("Reasoning Mode");
    expect(engine.info.bosText).toBeUndefined();
  });

  it("parses control tokens only when asked, and user-defined ones always", async () => {
    expect(await engine.tokenize("<|im_start|>", true)).toHaveLength(1);
    expect(await engine.tokenize("<|im_start|>", false)).toHaveLength(12);
    expect(await engine.tokenize("</think>", false)).toHaveLength(1);
    expect(await engine.tokenize("", true)).toEqual([]);
  });

  it("reports prefill, then text, then a stop with no end token", async () => {
    const prompt = await engine.tokenize("p".repeat(2500), false);
    const { events, text, tokens, reason } = await generateAll(engine, { prompt, grammar: scriptGrammar("ok maybe") });
    expect(events.map(({ type }) => type).join()).toMatch(/^(prefill,){2,}(text,)+end$/);
    const done = events.flatMap((event) => (event.type === "prefill" ? [event.done] : []));
    expect(done).toEqual(done.toSorted((a, b) => a - b));
    expect(done.at(-1)).toBe(2500);
    expect({ text, reason }).toEqual({ text: "ok maybe", reason: "stop" });
    expect(tokens).toEqual(await engine.tokenize(text, false));
  });

  it("spells text as the grammar saw it", async () => {
    const script = `\uFEFFa .it's\r\n\t"\\é`;
    // Forces the token " .", which llama.cpp's detokenizer turns into "." for this vocabulary.
    const bannedTokens = await engine.tokenize(" ", false);
    const { text, tokens } = await generateAll(engine, { grammar: scriptGrammar(script), bannedTokens, maxTokens: 99 });
    expect(tokens).toContain((await engine.tokenize(" .", false))[0]);
    expect(text).toBe(script);
  });

  it("gives whole characters with ids that spell them", async () => {
    const { events, text } = await generateAll(engine, { grammar: scriptGrammar("a🦊é語b"), maxTokens: 50 });
    expect(text).toBe("a🦊é語b");
    // Ids under 256 are bytes, and one more token is the first half of an emoji.
    const spell = (id: number): number[] => (id < 256 ? [id] : [0xf0, 0x9f]);
    for (const event of events.filter((event) => event.type === "text")) {
      expect(Buffer.from(event.tokens.flatMap(spell)).toString()).toBe(event.text);
    }
  });

  it("drops a character that the limit cuts in two", async () => {
    const cut = await generateAll(engine, { grammar: scriptGrammar("a語"), maxTokens: 3 });
    expect(cut).toMatchObject({ text: "a", tokens: [97], reason: "limit" });
  });

  it.each([1, 5])("spells a control token that ends nothing, with room for %i tokens", async (maxTokens) => {
    const grammar = scriptGrammar("<|im_start|>");
    const bannedTokens = await engine.tokenize("<", false);
    const { text, tokens } = await generateAll(engine, { grammar, bannedTokens, maxTokens });
    expect({ text, tokens }).toEqual({ text: "<|im_start|>", tokens: await engine.tokenize(text, true) });
  });

  it.each([0, 1, 40])("stops at a limit of %i tokens", async (maxTokens) => {
    const { tokens, reason } = await generateAll(engine, { maxTokens });
    expect([tokens.length, reason]).toEqual([maxTokens, "limit"]);
  });

  it("stops at a full context, keeps its start, and refuses a prompt that fills it", async () => {
    const prompt = Array(CONTEXT - 10).fill(98);
    const { tokens, reason } = await generateAll(engine, { prompt, maxTokens: 500 });
    expect([tokens.length, reason]).toEqual([10, "limit"]);
    expect((await generateAll(engine, { prompt })).cached).toBe(prompt.length - 1);
    await expect(generateAll(engine, { prompt: [...prompt, ...tokens] })).rejects.toThrow(/3000 tokens.*--context/);
  });

  it("repeats itself for a seed, and only then", async () => {
    const textFor = async (seed?: number): Promise<string> => (await generateAll(engine, { seed })).text;
    expect(await textFor(7)).toBe(await textFor(7));
    expect(await textFor(7)).not.toBe(await textFor(8));
    expect(await textFor()).not.toBe(await textFor());
  });

  it.each([{ temperature: 0 }, { topK: 1 }, { topP: 0.01 }, { minP: 1 }])("is greedy under %o", async (change) => {
    const greedy = await generateAll(engine, { sampling: { ...TEST_SAMPLING, temperature: 0 } });
    expect((await generateAll(engine, { sampling: { ...TEST_SAMPLING, ...change }, seed: 2 })).text).toBe(greedy.text);
  });

  it("applies the presence penalty, to the prompt's end too", async () => {
    const prompt = (await generateAll(engine, { maxTokens: 10 })).tokens;
    const repeats = async (presencePenalty: number): Promise<number> => {
      const { tokens } = await generateAll(engine, { prompt, sampling: { ...TEST_SAMPLING, presencePenalty } });
      return tokens.filter((token, index) => prompt.includes(token) || tokens.indexOf(token) < index).length;
    };
    expect(await repeats(0)).toBeGreaterThan(0);
    expect(await repeats(10)).toBe(0);
  });

  it("never samples a banned token, an end token included", async () => {
    const bannedTokens = await engine.tokenize('."<|im_end|>', true);
    const request = { grammar: "root ::= [^~]*", maxTokens: 300 };
    expect((await generateAll(engine, request)).reason).toBe("stop");
    const { text, reason } = await generateAll(engine, { ...request, bannedTokens });
    expect(text).toMatch(/^[a-z ]+$/);
    expect(reason).toBe("limit");
  });

  it("refuses a broken grammar or, as older servers do, drops it, and goes on working", async () => {
    const outcome = await generateAll(engine, { grammar: "root ::= missing" }).catch((error: unknown) => error);
    if (kind === "local" || outcome instanceof Error) expect(outcome).toBeInstanceOf(CurbError);
    expect((await generateAll(engine, { grammar: scriptGrammar("x") })).text).toBe("x");
  });

  it.each(["prefill", "text"])("throws an abort's reason during %s, and goes on working", async (phase) => {
    const controller = new AbortController();
    const reason = new Error("stop now");
    const request = testRequest({ prompt: Array(2000).fill(phase.length), maxTokens: 900, signal: controller.signal });
    let eventsAfterAbort = 0;
    const consume = async (): Promise<void> => {
      for await (const event of engine.generate(request)) {
        if (controller.signal.aborted) eventsAfterAbort++;
        if (event.type === phase) controller.abort(reason);
      }
    };
    await expect(consume()).rejects.toBe(reason);
    expect(eventsAfterAbort).toBe(0);
    await expect(generateAll(engine, { signal: controller.signal })).rejects.toBe(reason);
    expect((await generateAll(engine)).tokens).toHaveLength(20);
  });

  it("keeps concurrent generations apart", async () => {
    const scripts = ["first maybe", "second perhaps", "third"];
    const results = await Promise.all(scripts.map((text) => generateAll(engine, { grammar: scriptGrammar(text) })));
    expect(results.map(({ text }) => text)).toEqual(scripts);
  });

  it("names the BOS that only the template asks for", async () => {
    const other = await openTestEngine(kind, "unknown", { contextSize: 512 });
    onTestFinished(() => other.dispose());
    expect(other.info.bosText).toBe("<s>");
  });

  it("adds no BOS, and ends at any of Gemma's end tokens", async () => {
    const gemma = await openTestEngine(kind, "gemma4", { contextSize: 512 });
    onTestFinished(() => gemma.dispose());
    expect(gemma.info.bosText).toBe("<bos>");
    expect(await gemma.tokenize("a", true)).toEqual([97]);
    const bannedTokens = await gemma.tokenize("<turn|><eos>", true);
    const script = "<|tool_call>call:a{}<tool_call|>";
    const generated = await generateAll(gemma, { grammar: scriptGrammar(script), bannedTokens });
    expect(generated).toMatchObject({ text: script, reason: "stop" });
    expect(generated.events[0]).toMatchObject({ type: "prefill", total: 2 });
  });
});
