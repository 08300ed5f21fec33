import { z } from "zod";
import { CurbError } from "../../core/errors.js";
import { unconvertible } from "../errors.js";
import type { GgufMetadata, GgufValue } from "../gguf-writer.js";
import { type Rope, ropeMetadata, ropeSchema } from "./rope.js";
import { parseSourceJson, readSourceText, type Source } from "./source.js";

export const MODEL_CONFIG_FILE = "config.json";

const ARCHITECTURES = new Map([
  ["LlamaForCausalLM", "llama"],
  ["SmolLM3ForCausalLM", "smollm3"],
]);

const size = z.int().positive();
const unsupported = "curb doesn't convert models that set this";
const off = z.literal(false, unsupported).nullish();
const configSchema = z.looseObject({
  vocab_size: size.max(1 << 24),
  hidden_size: size,
  intermediate_size: size,
  num_hidden_layers: size.max(512),
  num_attention_heads: size,
  num_key_value_heads: size.nullish(),
  head_dim: size.nullish(),
  max_position_embeddings: size,
  rms_norm_eps: z.number().positive(),
  tie_word_embeddings: z.boolean().optional(),
  rope_theta: z.number().positive().optional(),
  rope_scaling: ropeSchema.nullish(),
  // Where version 5 of transformers keeps the two above.
  rope_parameters: ropeSchema.nullish(),
  no_rope_layers: z.array(z.number()).nullish(),
  no_rope_layer_interval: z.literal(4, "llama.cpp supports only 4").optional(),
  hidden_act: z.literal("silu", "only silu is supported").optional(),
  partial_rotary_factor: z.literal(1, unsupported).nullish(),
  quantization_config: z.null("the weights are already quantized").optional(),
  attention_bias: off,
  mlp_bias: off,
  use_sliding_window: off,
});

export interface ModelConfig {
  /** GGUF's name for it. */
  readonly architecture: string;
  readonly heads: number;
  readonly keyValueHeads: number;
  readonly headSize: number;
  readonly tiedEmbeddings: boolean;
  readonly rope: Rope;
  readonly json: z.infer<typeof configSchema>;
}

export async function readModelConfig(source: Source): Promise<ModelConfig> {
  const text = await readSourceText(source, MODEL_CONFIG_FILE);
  if (text === undefined) throw new CurbError(`${source.label} lacks ${MODEL_CONFIG_FILE}; download the whole model.`);
  const [name] = parseSourceJson(
    source,
    MODEL_CONFIG_FILE,
    text,
    z.object({ architectures: z.array(z.string()) }),
  ).architectures;
  const architecture = ARCHITECTURES.get(name ?? "");
  if (architecture === undefined) {
    const known = [...ARCHITECTURES.keys()].join(" and ");
    throw unconvertible(source.label, `it is a ${JSON.stringify(name)}, and curb converts only ${known}`);
  }
  const json = parseSourceJson(source, MODEL_CONFIG_FILE, text, configSchema);
  const isSmolLm3 = architecture === "smollm3";
  const scaling = json.rope_scaling ?? json.rope_parameters ?? { rope_type: "default" };
  // The fallbacks are those of the two classes in transformers.
  const theta = json.rope_parameters?.rope_theta ?? json.rope_theta ?? (isSmolLm3 ? 2_000_000 : 10_000);
  const config: ModelConfig = {
    architecture,
    heads: json.num_attention_heads,
    keyValueHeads: json.num_key_value_heads ?? json.num_attention_heads,
    headSize: json.head_dim ?? Math.floor(json.hidden_size / json.num_attention_heads),
    tiedEmbeddings: json.tie_word_embeddings ?? isSmolLm3,
    rope: { theta, scaling },
    json,
  };
  if (config.headSize % 2 !== 0) throw unconvertible(source.label, "its attention heads have an odd size");
  if (isSmolLm3 && scaling.rope_type === "llama3") {
    throw unconvertible(source.label, "llama.cpp has no llama3 rope scaling for SmolLM3");
  }
  if (isSmolLm3 && json.no_rope_layers?.some((usesRope, layer) => Boolean(usesRope) !== (layer % 4 !== 3))) {
    throw unconvertible(source.label, "llama.cpp leaves rope out of every fourth layer, and no_rope_layers differs");
  }
  return config;
}

export function modelMetadata({ architecture, heads, keyValueHeads, headSize, rope, json }: ModelConfig): GgufMetadata {
  const uint32 = (value: number): GgufValue => ({ type: "uint32", value });
  const parameters: GgufMetadata = {
    block_count: uint32(json.num_hidden_layers),
    context_length: uint32(json.max_position_embeddings),
    embedding_length: uint32(json.hidden_size),
    feed_forward_length: uint32(json.intermediate_size),
    vocab_size: uint32(json.vocab_size),
    "attention.head_count": uint32(heads),
    "attention.head_count_kv": uint32(keyValueHeads),
    "attention.key_length": uint32(headSize),
    "attention.value_length": uint32(headSize),
    "attention.layer_norm_rms_epsilon": { type: "float32", value: json.rms_norm_eps },
    "rope.dimension_count": uint32(headSize),
    ...ropeMetadata(rope),
  };
  return {
    "general.architecture": { type: "string", value: architecture },
    ...Object.fromEntries(Object.entries(parameters).map(([key, value]) => [`${architecture}.${key}`, value])),
  };
}
