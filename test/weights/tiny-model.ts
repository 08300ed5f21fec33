import { toHalf } from "../../src/weights/convert/floats.js";
import type { Files } from "./support.js";

export type Tensors = Record<string, { shape: number[]; values: Float32Array }>;

export const WIDTH = 64;
export const HEAD_SIZE = 16;
export const VOCABULARY = 264;
export const TEMPLATE = "{{ messages[0].content }}";

export function tinyTensors(): Tensors {
  const layer = {
    input_layernorm: [WIDTH],
    post_attention_layernorm: [WIDTH],
    "self_attn.q_proj": [WIDTH, WIDTH],
    "self_attn.k_proj": [2 * HEAD_SIZE, WIDTH],
    "self_attn.v_proj": [2 * HEAD_SIZE, WIDTH],
    "self_attn.o_proj": [WIDTH, WIDTH],
    "mlp.gate_proj": [80, WIDTH],
    "mlp.up_proj": [80, WIDTH],
    "mlp.down_proj": [WIDTH, 80],
  };
  const shapes: [string, number[]][] = [
    ["embed_tokens", [VOCABULARY, WIDTH]],
    ["norm", [WIDTH]],
    ...Object.entries(layer).map(([name, shape]): [string, number[]] => [`layers.0.${name}`, shape]),
  ];
  return Object.fromEntries(
    shapes.map(([name, shape], seed) => {
      const length = shape.reduce((a, b) => a * b);
      // Multiples of 1/128 below 1, which all three float types hold exactly.
      const values = Float32Array.from({ length }, (_, i) => (Math.round(127 * Math.sin(i * i + seed)) || 0) / 128);
      return [`model.${name}.weight`, { shape, values }];
    }),
  );
}

export function safetensors(tensors: Tensors, dtype = "BF16"): Buffer {
  const header: Record<string, unknown> = { __metadata__: { format: "pt" } };
  let offset = 0;
  const data = Object.entries(tensors).map(([name, { shape, values }]) => {
    const topHalves = Uint16Array.from(new Uint32Array(values.buffer), (bits) => bits >>> 16);
    const stored = dtype === "F32" ? values : dtype === "F16" ? Uint16Array.from(values, toHalf) : topHalves;
    header[name] = { dtype, shape, data_offsets: [offset, offset + stored.byteLength] };
    offset += stored.byteLength;
    return Buffer.from(stored.buffer);
  });
  const json = Buffer.from(JSON.stringify(header));
  return Buffer.concat([Buffer.from(BigUint64Array.of(BigInt(json.length)).buffer), json, ...data]);
}

/** The printable stand-in that byte-level BPE has for each byte. */
function byteTokens(): string[] {
  let next = 256;
  return Array.from({ length: 256 }, (_, byte) =>
    String.fromCharCode((byte > 32 && byte < 127) || (byte > 160 && byte !== 173) ? byte : next++),
  );
}

export const BYTE_LEVEL = { type: "ByteLevel", add_prefix_space: false, use_regex: true };

export function tinyModel(changes: { config?: object; tokenizer?: object; settings?: object } = {}): Files {
  const config = {
    architectures: ["LlamaForCausalLM"],
    vocab_size: VOCABULARY,
    hidden_size: WIDTH,
    intermediate_size: 80,
    num_hidden_layers: 1,
    num_attention_heads: 4,
    num_key_value_heads: 2,
    max_position_embeddings: 256,
    rms_norm_eps: 1e-5,
    tie_word_embeddings: true,
    bos_token_id: 258,
    eos_token_id: 258,
  };
  const tokenizer = {
    model: {
      type: "BPE",
      vocab: Object.fromEntries([...byteTokens(), "hi", "__proto__"].map((token, id) => [token, id])),
      merges: [["h", "i"]],
    },
    pre_tokenizer: BYTE_LEVEL,
    added_tokens: [
      { id: 258, content: "<s>", special: true },
      { id: 259, content: "<|im_end|>", special: false },
      { id: 260, content: "<think>", special: false },
    ],
  };
  return {
    "config.json": JSON.stringify({ ...config, ...changes.config }),
    "tokenizer.json": JSON.stringify({ ...tokenizer, ...changes.tokenizer }),
    "tokenizer_config.json": JSON.stringify({ eos_token: { content: "<|im_end|>" }, ...changes.settings }),
    "chat_template.jinja": TEMPLATE,
    "model.safetensors": safetensors(tinyTensors()),
  };
}

export function shardedModel(dtype: string): Files {
  const { "model.safetensors": _, ...files } = tinyModel();
  const tensors = Object.entries(tinyTensors());
  const weightMap = Object.fromEntries(tensors.map(([name], i) => [name, i < 5 ? "a.safetensors" : "b.safetensors"]));
  return {
    ...files,
    "model.safetensors.index.json": JSON.stringify({ weight_map: weightMap }),
    "a.safetensors": safetensors(Object.fromEntries(tensors.slice(0, 5)), dtype),
    "b.safetensors": safetensors(Object.fromEntries(tensors.slice(5)), dtype),
  };
}
