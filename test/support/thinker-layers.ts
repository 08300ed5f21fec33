import { float32Tensor, type GgufTensor, valueCount } from "../../src/engines/weights/gguf-writer.js";

/** How a model remembers: `recurrent` can't rewind, like Qwen3.5; `window` only a little, like Gemma. */
export type Memory = "attention" | "recurrent" | "window";

export const WIDTH = 64;
export const SLIDING_WINDOW = 256;

interface Architecture {
  readonly name: string;
  readonly layers: number;
  readonly sizes: Readonly<Record<string, number>>;
  readonly shapes: Readonly<Record<string, readonly number[]>>;
}

const weights = (names: string, shape: readonly number[]): Architecture["shapes"] =>
  Object.fromEntries(names.split(" ").map((name) => [`${name}.weight`, shape]));

const llama: Architecture = {
  name: "llama",
  layers: 1,
  sizes: { feed_forward_length: WIDTH, "attention.head_count": 1, "attention.head_count_kv": 1 },
  shapes: {
    ...weights("attn_norm ffn_norm", [WIDTH]),
    ...weights("attn_q attn_k attn_v attn_output ffn_gate ffn_up ffn_down", [WIDTH, WIDTH]),
  },
};

const INNER = 2 * WIDTH;
const STATE = 16;
const RANK = 4;
const KERNEL = 4;

export const ARCHITECTURES: Readonly<Record<Memory, Architecture>> = {
  attention: llama,
  window: {
    name: "gemma3",
    // Every sixth layer sees the whole context, and llama.cpp needs one that does.
    layers: 6,
    sizes: { ...llama.sizes, "attention.sliding_window": SLIDING_WINDOW },
    shapes: { ...llama.shapes, ...weights("attn_q_norm attn_k_norm post_attention_norm post_ffw_norm", [WIDTH]) },
  },
  recurrent: {
    name: "mamba",
    layers: 1,
    sizes: {
      feed_forward_length: 0,
      "attention.head_count": 0,
      "ssm.conv_kernel": KERNEL,
      "ssm.inner_size": INNER,
      "ssm.state_size": STATE,
      "ssm.time_step_rank": RANK,
    },
    shapes: {
      "attn_norm.weight": [WIDTH],
      "ssm_in.weight": [WIDTH, 2 * INNER],
      "ssm_conv1d.weight": [KERNEL, INNER],
      "ssm_conv1d.bias": [INNER],
      "ssm_x.weight": [INNER, RANK + 2 * STATE],
      "ssm_dt.weight": [RANK, INNER],
      "ssm_dt.bias": [INNER],
      ssm_a: [STATE, INNER],
      ssm_d: [INNER],
      "ssm_out.weight": [INNER, WIDTH],
    },
  },
};

/** Layers that add nothing, so that each token depends on the one before it alone. */
export function zeroLayers({ layers, shapes }: Architecture): GgufTensor[] {
  return Array.from({ length: layers }, (_, layer) =>
    Object.entries(shapes).map(([name, shape]) =>
      float32Tensor(`blk.${layer}.${name}`, shape, new Float32Array(valueCount(shape))),
    ),
  ).flat();
}
