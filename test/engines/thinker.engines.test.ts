import { expect, it, onTestFinished } from "vitest";
import type { TokenEngine } from "../../src/engines/engine.js";
import { generateAll, openTestEngine, type TestEngineOptions } from "../support/engines.js";
import type { ThinkerFamily } from "../support/thinker.js";
import { FAMILIES, templateOf } from "../support/thinker-families.js";

async function open(family: ThinkerFamily, options?: TestEngineOptions): Promise<TokenEngine> {
  const engine = await openTestEngine("local", family, options);
  onTestFinished(() => engine.dispose());
  return engine;
}

it.each(["qwen3", "qwen35", "smollm3", "gemma4", "chatml", "unknown"] as const)(
  "%s babbles in long words and writes no marker",
  async (family) => {
    const { text, tokens } = await generateAll(await open(family), { maxTokens: 400 });
    expect(text.length / tokens.length).toBeGreaterThan(4.5);
    expect(text.replaceAll(FAMILIES[family].stringCloser, "")).toMatch(/^[a-z .]+$/);
  },
);

it.each([
  ["bytes", /^[a-z ."]{100}$/],
  ["wide", /^(?=.*\p{Script=Han})(?=.*[\u{1F000}-\u{1FFFF}])[^a-z]+$/u],
] as const)("can favour %s", async (favour, pattern) => {
  expect((await generateAll(await open("qwen3", { favour }), { maxTokens: 100 })).text).toMatch(pattern);
});

it("closes a string, a call and the step when it may", async () => {
  const grammar = String.raw`
root ::= call{1,8}
call ::= "<tool_call>{" string ("," string)* "}</tool_call>"
string ::= "\"" [^"]* "\""`;
  const { text, reason } = await generateAll(await open("qwen3"), { grammar, maxTokens: 200 });
  expect(text).toMatch(/^<tool_call>\{"[^"]*"\}<\/tool_call>$/);
  expect(reason).toBe("stop");
});

it.each(["qwen35", "chatml", "unknown"] as const)("has a %s template that llama-server accepts", async (family) => {
  const engine = await openTestEngine("server", family);
  onTestFinished(() => engine.dispose());
  expect(engine.info.chatTemplate).toContain(templateOf(family).trim());
});
