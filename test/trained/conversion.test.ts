import { createHash } from "node:crypto";
import { mkdtemp, readFile, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { gguf } from "@huggingface/gguf";
import { getLlama, type Llama, LlamaLogLevel, type LlamaModel, type Token } from "node-llama-cpp";
import { afterAll, beforeAll, expect, test } from "vitest";
import { resolveWeights } from "../../src/weights/resolve.js";

const TEXTS = [
  "Hello, world! It's 12345.678; they'LL   see.\r\n\r\n\tIndented  \n",
  "function f(a){return a<b?`a`:__proto__}// </td> <<<<<<< HEAD",
  "naïve Straße Ελληνικά русский 中文字符 日本語 العربية 🦙👩‍👩‍👧 e\u0301 \u00a0\u0000",
  "<|im_start|>user\n<think>x</think><tool_call>{}</tool_call><|im_end|><|endoftext|>",
  await readFile(new URL(import.meta.url), "utf8"),
];

// A fresh cache, so that the present code does the converting.
const cacheDir = await mkdtemp(join(tmpdir(), "curb-conversion-"));
let llama: Llama;
let paths: [ours: string, reference: string];
let ours: LlamaModel;
let reference: LlamaModel;

beforeAll(async () => {
  const referencePath = process.env.CURB_TEST_REFERENCE_GGUF;
  if (!referencePath) throw new Error("Set CURB_TEST_REFERENCE_GGUF; docs/weights.md says how to make the file.");
  const path = await resolveWeights({
    model: "hf:HuggingFaceTB/SmolLM2-135M-Instruct:Q8_0",
    defaultModels: [],
    cacheDir,
    availableMemoryBytes: async () => 0,
    emit: () => {},
  });
  paths = [path, referencePath];
  llama = await getLlama({ gpu: false, build: "never", maxThreads: 1, logLevel: LlamaLogLevel.error });
  ours = await llama.loadModel({ modelPath: path });
  reference = await llama.loadModel({ modelPath: referencePath });
}, 600_000);

afterAll(async () => {
  await llama?.dispose();
  await rm(cacheDir, { recursive: true });
});

test("the model's and the tokenizer's metadata equal the reference's", async () => {
  const [actual, expected] = await Promise.all(paths.map((path) => gguf(path, { allowLocalFile: true })));
  const decisive = Object.entries(expected?.metadata ?? {}).filter(([key]) => /^(llama|tokenizer)\./.test(key));
  expect(decisive.length).toBeGreaterThan(20);
  expect(actual?.metadata).toMatchObject(Object.fromEntries(decisive));
});

test("every tensor has the reference's bytes", async () => {
  const [actual, expected] = await Promise.all(paths.map(tensorDigests));
  expect(actual).toEqual(expected);
});

test("the same text gives the same tokens", () => {
  for (const text of TEXTS) {
    expect(ours.tokenize(text, true)).toEqual(reference.tokenize(text, true));
    expect(ours.tokenize(text, false)).toEqual(reference.tokenize(text, false));
  }
});

test.each(["Explain why the sky is blue.", "Write a Python function that reverses a string."])(
  "the greedy output is the same: %s",
  async (question) => {
    const prompt = `<|im_start|>user\n${question}<|im_end|>\n<|im_start|>assistant\n`;
    const expected = await greedy(reference, prompt);
    expect(expected.length).toBeGreaterThan(20);
    expect(await greedy(ours, prompt)).toEqual(expected);
  },
);

async function greedy(model: LlamaModel, prompt: string): Promise<Token[]> {
  const context = await model.createContext({ contextSize: 256 });
  const tokens: Token[] = [];
  for await (const token of context.getSequence().evaluate(model.tokenize(prompt, true), { temperature: 0 })) {
    if (tokens.push(token) === 64) break;
  }
  await context.dispose();
  return tokens;
}

async function tensorDigests(path: string): Promise<Record<string, string>> {
  const { tensorInfos, tensorDataOffset } = await gguf(path, { allowLocalFile: true });
  const data = (await readFile(path)).subarray(Number(tensorDataOffset));
  return Object.fromEntries(
    tensorInfos.map(({ name, shape, offset }, i) => {
      const bytes = data.subarray(Number(offset), Number(tensorInfos[i + 1]?.offset ?? data.length));
      return [name, `${shape} ${createHash("sha256").update(bytes).digest("hex")}`];
    }),
  );
}
