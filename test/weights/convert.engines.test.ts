import { readdir, readFile, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { GGMLQuantizationType, gguf } from "@huggingface/gguf";
import { getLlama, LlamaLogLevel, type Token } from "node-llama-cpp";
import { expect, onTestFinished, test } from "vitest";
import { CurbError } from "../../src/core/errors.js";
import { decodeFloats } from "../../src/weights/convert/floats.js";
import { LLAMA3_SPLIT } from "../../src/weights/convert/pre-tokenizer.js";
import { type Files, resolver, tempFolder } from "./support.js";
import { BYTE_LEVEL, safetensors, shardedModel, TEMPLATE, tinyModel, tinyTensors, WIDTH } from "./tiny-model.js";

async function convert(files: Files, suffix = "") {
  const path = await (await resolver()).resolve((await tempFolder(files)) + suffix);
  const { metadata, tensorInfos, tensorDataOffset } = await gguf(path, { allowLocalFile: true });
  const data = (await readFile(path)).subarray(Number(tensorDataOffset));
  const tensors = Object.fromEntries(
    tensorInfos.map(({ name, dtype, offset }) => [
      name,
      { type: GGMLQuantizationType[dtype], bytes: Uint8Array.from(data.subarray(Number(offset))) },
    ]),
  );
  return { path, metadata, data, tensors };
}

const llama3Rope = { rope_type: "llama3", factor: 8, low_freq_factor: 1, high_freq_factor: 4 };
const context = { original_max_position_embeddings: 64 };

test.each([
  ["Llama", {}],
  ["SmolLM3", { architectures: ["SmolLM3ForCausalLM"] }],
  ["Llama 3 rope scaling", { rope_scaling: { ...llama3Rope, ...context } }],
  ["YaRN", { rope_scaling: { type: "yarn", factor: 4, ...context } }],
])("llama.cpp runs a converted model: %s", async (_, config) => {
  const llama = await getLlama({ gpu: false, build: "never", maxThreads: 1, logLevel: LlamaLogLevel.error });
  onTestFinished(() => llama.dispose());
  const model = await llama.loadModel({ modelPath: (await convert(tinyModel({ config }))).path });
  // Both are disposed of by name: the library waits for ever for one that was garbage-collected instead.
  onTestFinished(() => model.dispose());
  const llamaContext = await model.createContext({ contextSize: 256 });
  onTestFinished(() => llamaContext.dispose());
  const prompt = model.tokenize("hi<think>!<|im_end|>", true);
  expect(prompt).toEqual([256, 260, 33, 259]);
  expect(model.detokenize(model.tokenize("ls . != x"))).toBe("ls . != x");
  const { value } = await llamaContext
    .getSequence()
    .evaluateWithMetadata(prompt as Token[], { confidence: true }, { yieldEogToken: true })
    .next();
  expect(value?.confidence).toBeGreaterThan(0);
});

test("token types, special ids and the template follow llama.cpp's converter", async () => {
  const files = tinyModel({ settings: { added_tokens_decoder: { 261: { content: "<late>", special: true } } } });
  const { metadata } = await convert({ ...files, "config.json": `\uFEFF${files["config.json"]}` });
  expect(metadata).toMatchObject({
    "tokenizer.ggml.pre": "gpt-2",
    "tokenizer.ggml.tokens": expect.arrayContaining(["__proto__", "<late>", "[PAD263]"]),
    "tokenizer.ggml.token_type": [...Array(258).fill(1), 3, 3, 4, 3, 5, 5],
    "tokenizer.ggml.bos_token_id": 258,
    "tokenizer.ggml.eos_token_id": 259,
    "tokenizer.ggml.add_bos_token": false,
    "tokenizer.chat_template": TEMPLATE,
  });
});

test("Llama 3's tokenizer is recognised, with its leading token and named templates", async () => {
  const split = { type: "Split", pattern: { Regex: LLAMA3_SPLIT }, behavior: "Isolated", invert: false };
  const single = [{ SpecialToken: { id: "<s>" } }, { Sequence: { id: "A" } }];
  const tokenizer = {
    model: { ...JSON.parse(String(tinyModel()["tokenizer.json"])).model, ignore_merges: true },
    pre_tokenizer: { type: "Sequence", pretokenizers: [split, { ...BYTE_LEVEL, use_regex: false }] },
    post_processor: { type: "Sequence", processors: [BYTE_LEVEL, { type: "TemplateProcessing", single }] },
  };
  const templates = ["default", "tool_use"].map((name) => ({ name, template: name }));
  expect((await convert(tinyModel({ tokenizer, settings: { chat_template: templates } }))).metadata).toMatchObject({
    "tokenizer.ggml.pre": "llama-bpe",
    "tokenizer.ggml.add_bos_token": true,
    "tokenizer.chat_template": "default",
    "tokenizer.chat_template.tool_use": "tool_use",
  });
});

test("the vocabulary's matrices keep 8 bits, and rows that no block fits keep 32", async () => {
  const untied = { ...tinyTensors(), "lm_head.weight": tinyTensors()["model.embed_tokens.weight"] as never };
  const { tensors } = await convert({ ...tinyModel(), "model.safetensors": safetensors(untied) });
  const names = ["token_embd", "output", "blk.0.ffn_up", "blk.0.ffn_down", "output_norm"];
  expect(names.map((name) => tensors[`${name}.weight`]?.type)).toEqual(["Q8_0", "Q8_0", "Q4_0", "F32", "F32"]);
});

test("the rows of each key head are interleaved", async () => {
  const values = Float32Array.from({ length: 32 * WIDTH }, (_, i) => 127 * Math.floor(i / WIDTH));
  const weights = { ...tinyTensors(), "model.layers.0.self_attn.k_proj.weight": { shape: [32, WIDTH], values } };
  const { tensors } = await convert({ ...tinyModel(), "model.safetensors": safetensors(weights, "F32") }, ":Q8_0");
  // A constant row's scale is its old number. A row is two blocks of 17 halves, each led by its scale.
  const halves = new Float32Array(32 * 34);
  decodeFloats("F16", tensors["blk.0.attn_k.weight"]?.bytes.buffer as ArrayBuffer, halves);
  const head = [0, 8, 1, 9, 2, 10, 3, 11, 4, 12, 5, 13, 6, 14, 7, 15];
  expect([...halves.filter((_, i) => i % 34 === 0)]).toEqual([...head, ...head.map((row) => row + 16)]);
});

test("Llama 3 scaling slows long waves only", async () => {
  const { tensors } = await convert(tinyModel({ config: { rope_parameters: { ...llama3Rope, ...context } } }));
  const divisors = new Float32Array(tensors["rope_freqs.weight"]?.bytes.buffer as ArrayBuffer, 0, 4);
  expect([...divisors]).toEqual([1, expect.closeTo(1.294, 3), expect.closeTo(7.667, 3), 8]);
});

test.each(["F16", "F32"])("%s shards give the same weights as one BF16 file", async (dtype) => {
  const [single, sharded] = await Promise.all([convert(tinyModel()), convert(shardedModel(dtype), "/b.safetensors")]);
  expect(sharded.data.equals(single.data)).toBe(true);
});

test("a folder is converted once, and again when it changes", async () => {
  const { resolve, events } = await resolver();
  const folder = await tempFolder(tinyModel());
  const first = await resolve(folder);
  events.length = 0;
  expect([await resolve(folder), events]).toEqual([first, []]);
  await writeFile(join(folder, "chat_template.jinja"), "changed");
  const second = await resolve(folder);
  expect(second).not.toBe(first);
  expect(await readdir(dirname(dirname(second)))).toHaveLength(1);
});

test("an aborted conversion leaves no file", async () => {
  const { resolve, cacheDir } = await resolver();
  const controller = new AbortController();
  const options = { signal: controller.signal, emit: () => controller.abort("stop") };
  await expect(resolve(await tempFolder(tinyModel()), options)).rejects.toBe("stop");
  expect((await readdir(cacheDir, { recursive: true, withFileTypes: true })).filter((f) => f.isFile())).toEqual([]);
});

const withNan = tinyTensors();
withNan["model.layers.0.mlp.up_proj.weight"]?.values.fill(Number.NaN, 70, 71);
const extra = { ...tinyTensors(), "model.extra": { shape: [1], values: Float32Array.of(1) } };
const weights = (content: Buffer | string): Files => ({ ...tinyModel(), "model.safetensors": content });

test.each<[string, Files]>([
  ["rope scaling are supported", tinyModel({ config: { rope_scaling: { type: "dynamic", factor: 2 } } })],
  ["mscale", tinyModel({ config: { rope_scaling: { type: "yarn", factor: 2, mscale: 1, ...context } } })],
  ["already quantized", tinyModel({ config: { quantization_config: {} } })],
  ["attention_bias", tinyModel({ config: { attention_bias: true } })],
  ["no_rope_layers differs", tinyModel({ config: { architectures: ["SmolLM3ForCausalLM"], no_rope_layers: [0] } })],
  ["lacks the tensor lm_head", tinyModel({ config: { tie_word_embeddings: false } })],
  ["where its config says [96,64]", tinyModel({ config: { intermediate_size: 96 } })],
  ["beyond the model's vocab_size", tinyModel({ config: { vocab_size: 260 } })],
  ["not SentencePiece", tinyModel({ tokenizer: { model: { type: "BPE", byte_fallback: true } } })],
  ["normalizer", tinyModel({ tokenizer: { normalizer: { type: "Lowercase" } } })],
  ["its pre-tokenizer", tinyModel({ tokenizer: { pre_tokenizer: { ...BYTE_LEVEL, add_prefix_space: true } } })],
  ["same spelling", tinyModel({ tokenizer: { added_tokens: [{ id: 258, content: "hi" }] } })],
  ["damaged JSON", { ...tinyModel(), "config.json": "{" }],
  ["not a plain file name", { ...tinyModel(), "model.safetensors.index.json": '{"weight_map":{"a":"../x"}}' }],
  ["lacks x", { ...tinyModel(), "model.safetensors.index.json": '{"weight_map":{"a":"x"}}' }],
  ["truncated", weights(safetensors(tinyTensors()).subarray(0, -1))],
  ["git lfs pull", weights("version https://git-lfs.github.com/spec/v1\n")],
  ["only BF16, F16 and F32", weights(safetensors(tinyTensors(), "I16"))],
  ["unknown tensor", weights(safetensors(extra))],
  ["NaN or infinite", weights(safetensors(withNan))],
])("refused in one line: %s", async (message, files) => {
  const error = await convert(files).catch((error) => error);
  expect(error).toBeInstanceOf(CurbError);
  expect(error.message).toContain(message);
  expect(error.message).not.toContain("\n");
});
