import { isDeepStrictEqual } from "node:util";
import { unconvertible } from "../errors.js";
import type { TensorType } from "../gguf-writer.js";
import type { ConvertedQuant } from "../model-ref.js";
import type { ModelConfig } from "./model-config.js";
import { BLOCK_VALUES } from "./quantize.js";
import type { StoredTensor } from "./safetensors.js";

export interface PlannedTensor {
  readonly name: string;
  readonly type: TensorType;
  readonly stored: StoredTensor;
  /** Set for queries and keys, whose rows are reordered within each head of this size. */
  readonly rotaryHeadSize?: number;
}

type Expected = [storedName: string, ggufName: string, shape: number[]];

/** Pairs each tensor that the config calls for with its stored form. Any that is missing, misshapen or extra is refused. */
export function planTensors(
  label: string,
  config: ModelConfig,
  index: ReadonlyMap<string, StoredTensor>,
  quant: ConvertedQuant,
): PlannedTensor[] {
  const unused = new Set(index.keys());
  const hasOutput = !config.tiedEmbeddings || index.has("lm_head.weight");
  const planned = expectedTensors(config, hasOutput).map(([storedName, name, shape]): PlannedTensor => {
    const stored = index.get(`${storedName}.weight`);
    if (stored === undefined) throw unconvertible(label, `it lacks the tensor ${storedName}.weight`);
    if (!isDeepStrictEqual(stored.shape, shape)) {
      throw unconvertible(label, `${storedName}.weight has shape [${stored.shape}] where its config says [${shape}]`);
    }
    unused.delete(`${storedName}.weight`);
    const rotaryHeadSize = /attn_[qk]$/.test(name) ? config.headSize : undefined;
    return { name: `${name}.weight`, type: typeFor(name, shape, quant), stored, rotaryHeadSize };
  });
  // Old checkpoints store the rope frequencies, which llama.cpp computes.
  const extra = [...unused].find((name) => !name.endsWith(".rotary_emb.inv_freq"));
  if (extra !== undefined) throw unconvertible(label, `it has the unknown tensor ${JSON.stringify(extra)}`);
  return planned;
}

function typeFor(name: string, [, columns]: number[], quant: ConvertedQuant): TensorType {
  if (columns === undefined || columns % BLOCK_VALUES !== 0) return "F32";
  // Four bits cost the most quality in the vocabulary's matrices; llama-quantize also spares the output one (Q6_K).
  return name.startsWith("blk.") ? quant : "Q8_0";
}

function expectedTensors({ json, heads, keyValueHeads, headSize }: ModelConfig, hasOutput: boolean): Expected[] {
  const { hidden_size: width, intermediate_size: inner, vocab_size: vocabulary } = json;
  const layer: Expected[] = [
    ["input_layernorm", "attn_norm", [width]],
    ["self_attn.q_proj", "attn_q", [heads * headSize, width]],
    ["self_attn.k_proj", "attn_k", [keyValueHeads * headSize, width]],
    ["self_attn.v_proj", "attn_v", [keyValueHeads * headSize, width]],
    ["self_attn.o_proj", "attn_output", [width, heads * headSize]],
    ["post_attention_layernorm", "ffn_norm", [width]],
    ["mlp.gate_proj", "ffn_gate", [inner, width]],
    ["mlp.up_proj", "ffn_up", [inner, width]],
    ["mlp.down_proj", "ffn_down", [width, inner]],
  ];
  const layers = Array.from({ length: json.num_hidden_layers }, (_, n) =>
    layer.map(([from, to, shape]): Expected => [`model.layers.${n}.${from}`, `blk.${n}.${to}`, shape]),
  );
  const output: Expected[] = hasOutput ? [["lm_head", "output", [vocabulary, width]]] : [];
  return [
    ["model.embed_tokens", "token_embd", [vocabulary, width]],
    ...layers.flat(),
    ["model.norm", "output_norm", [width]],
    ...output,
  ];
}
