import { beforeAll, describe, expect, it, onTestFinished } from "vitest";
import type { TokenEngine } from "../../src/engines/engine.js";
import { OPENING_TOKENS } from "../../src/engines/request.js";
import { openServerEngine } from "../../src/engines/server/open.js";
import { Talk } from "../support/engine-steps.js";
import { ENGINE_KINDS, generateAll, openTestEngine, scriptGrammar, testRequest } from "../support/engines.js";
import { startLlamaServer } from "../support/llama-server.js";
import { writeThinker } from "../support/thinker.js";

const CASES = ENGINE_KINDS.flatMap((kind) =>
  (["attention", "recurrent", "window"] as const).map((memory) => ({ kind, memory })),
);

describe.each(CASES)("the $kind engine's cache, for $memory memory", ({ kind, memory }) => {
  let engine: TokenEngine;
  beforeAll(async () => {
    engine = await openTestEngine(kind, "qwen3", { memory, contextSize: 4096 });
    return () => engine.dispose();
  });

  const CHECKPOINT_SLACK = memory === "attention" ? 1 : OPENING_TOKENS + 1;
  const promptOf = (letter: string): Promise<number[]> => engine.tokenize(letter.repeat(900), false);

  it("evaluates only the new tokens over twenty steps", async () => {
    const prompt = await promptOf("a");
    let known = 0;
    for (let step = 0; step < 20; step++) {
      const { tokens, cached } = await generateAll(engine, { prompt, maxTokens: 10, seed: step });
      // The last token sampled has not been evaluated.
      expect(cached).toBe(Math.max(0, known - 1));
      known = prompt.push(...tokens);
      prompt.push(...(await engine.tokenize(`result ${step}`, false)));
    }
  });

  it("goes on from a generation that was left early", async () => {
    const prompt = await promptOf("b");
    const sampled: number[] = [];
    for await (const event of engine.generate(testRequest({ prompt, maxTokens: 60 }))) {
      if (event.type === "text" && sampled.push(...event.tokens) === 30) break;
    }
    const { cached } = await generateAll(engine, { prompt: [...prompt, ...sampled, 1, 2, 3] });
    // A server has run ahead by then, and recurrent memory can't step back.
    const mustRestart = kind === "server" && memory === "recurrent";
    expect(cached).toBeGreaterThanOrEqual(prompt.length + (mustRestart ? -CHECKPOINT_SLACK : sampled.length - 1));
  });

  it("loses at most the step's output to emoji, or to tokens that re-tokenize differently", async () => {
    const prompt = await promptOf("c");
    const bannedTokens = await engine.tokenize(" maybe", false);
    const { text, tokens } = await generateAll(engine, { prompt, grammar: scriptGrammar("a😀 maybe"), bannedTokens });
    const retokenized = await engine.tokenize(text, false);
    expect(retokenized).not.toEqual(tokens);
    for (const output of [tokens, retokenized]) {
      const { cached } = await generateAll(engine, { prompt: [...prompt, ...output, 1] });
      expect(cached).toBeGreaterThanOrEqual(prompt.length - CHECKPOINT_SLACK);
    }
  });

  it("keeps the prompt when a step is tried again after a long output", async () => {
    const prompt = await promptOf("d");
    await generateAll(engine, { prompt, maxTokens: 1200 });
    expect((await generateAll(engine, { prompt })).cached).toBeGreaterThanOrEqual(prompt.length - CHECKPOINT_SLACK);
  });
});

it("has a warm server read nothing again for a new client", async () => {
  const server = await startLlamaServer({ modelPath: await writeThinker("qwen3"), contextSize: 1024, slots: "auto" });
  onTestFinished(() => server.stop());
  const talk = new Talk(1, 200);
  for (let client = 0; client < 2; client++) {
    const engine = await openServerEngine({ url: server.url, emit: () => {} });
    expect(await talk.reread(engine).finally(() => engine.dispose())).toBe(0);
  }
});
