import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { delegateSpec } from "../../src/agent/subagents/delegate.js";
import { BUILTIN_AGENT_TYPES } from "../../src/agent/subagents/types.js";
import { chooseScaffold } from "../../src/coding/scaffold.js";
import { PromptEncoder } from "../../src/models/prompt-encoder.js";
import { selectProfile } from "../../src/profiles/select.js";
import { builtinTools } from "../../src/tools/builtin.js";
import { replySpec } from "../../src/tools/reply.js";
import { READ, results, step, user } from "../support/conversation.js";
import { llama } from "../support/judge.js";
import { llamaCppFile } from "../support/templates.js";
import { tempFolder } from "../support/workspace.js";

async function realVocabulary(name) {
  const folder = tempFolder({ "vocab.gguf": llamaCppFile(`models/ggml-vocab-${name}.gguf`) });
  const model = await llama.loadModel({ modelPath: join(folder, "vocab.gguf"), vocabOnly: true });
  onTestFinished(() => model.dispose());
  return { tokenize: async (text, special) => model.tokenize(text, special) };
}

// Qwen2's vocabulary spells the think and tool tags in pieces, so its counts are a little above Qwen3's.
test.each([
  ["qwen-think:json", "qwen2", undefined],
  ["qwen-think:xml", "qwen2", undefined],
  ["gemma-channel", "gemma-4", "<bos>"],
])("%s: all tools fit in 800 tokens, and a prompt has the ids of its whole text", async (name, vocabulary, bos) => {
  const [profile, tokenizer] = [selectProfile(name), await realVocabulary(vocabulary)];
  const encoder = await PromptEncoder.create(tokenizer, profile.markers, bos);
  const tools = [
    ...builtinTools({ escapeFlag: profile.calls.rawStrings, terse: true }),
    delegateSpec(BUILTIN_AGENT_TYPES),
    replySpec,
  ];
  const head = profile.renderPreamble({
    system: chooseScaffold("guided", undefined).systemPrompt,
    tools,
    date: "2026-01-01",
  });
  expect((await encoder.encodeStart(head)).length).toBeLessThan(800);

  const entries = [user("\n Hi."), step("Look.", "", READ), results(["read", "a.\n"])];
  const segments = [...head, ...profile.renderEntries(entries, "disabled")];
  const whole = await tokenizer.tokenize(segments.map(({ text }) => text).join(""), true);
  expect(await encoder.encodeStart(segments)).toEqual(whole);
});

test("a model that wants a BOS gets one from a profile that writes none", async () => {
  const [profile, tokenizer] = [selectProfile("plain"), await realVocabulary("qwen2")];
  const encoder = await PromptEncoder.create(tokenizer, profile.markers, "<|endoftext|>");
  const ids = await encoder.encodeStart(profile.renderPreamble({ system: "Hi.", tools: [], date: "2026-01-01" }));
  expect(ids.slice(0, 2)).toEqual(await tokenizer.tokenize("<|endoftext|><|im_start|>", true));
});
