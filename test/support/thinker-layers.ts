import { float32Tensor, type GgufTensor, valueCount } from "../../src/weights/gguf-writer.js";

/** How a model remembers: `recurrent` and `hybrid` (Qwen3.5) can't rewind; `window` only a little, like Gemma. */
export type Memory = "attention" | "recurrent" | "hybrid" | "window";

export const WIDTH = 64;
export const SLIDING_WINDOW = 256;

type Shapes = Readonly<Record<string, readonly number[]>>;

interface Architecture {
  readonly name: string;
  /** An array has a value for each layer. */
  readonly sizes: Readonly<Record<string, number | readonly number[]>>;
  readonly layers: readonly Shapes[];
}

const weights = (names: string, shape: readonly number[]): Shapes =>
  Object.fromEntries(names.split(" ").map((name) => [`${name}.weight`, shape]));

const LLAMA_SIZES = { feed_forward_length: WIDTH, "attention.head_count": 1, "attention.head_count_kv": 1 };
const FEED_FORWARD = { ...weights("ffn_norm", [WIDTH]), ...weights("ffn_gate ffn_up ffn_down", [WIDTH, WIDTH]) };
const LLAMA: Shapes = {
  ...weights("attn_norm", [WIDTH]),
  ...weights("attn_q attn_k attn_v attn_output", [WIDTH, WIDTH]),
  ...FEED_FORWARD,
};

const INNER = 2 * WIDTH;
const STATE = 16;
const RANK = 4;
const KERNEL = 4;

const SSM_SIZES = {
  "ssm.conv_kernel": KERNEL,
  "ssm.inner_size": INNER,
  "ssm.state_size": STATE,
  "ssm.time_step_rank": RANK,
};
const MAMBA: Shapes = {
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
};

export const ARCHITECTURES: Readonly<Record<Memory, Architecture>> = {
  attention: { name: "llama", sizes: LLAMA_SIZES, layers: [LLAMA] },
  window: {
    name: "gemma3",
    sizes: { ...LLAMA_SIZES, "attention.sliding_window": SLIDING_WINDOW },
    // Every sixth layer sees the whole context, and llama.cpp needs one that does.
    layers: Array(6).fill({
      ...LLAMA,
      ...weights("attn_q_norm attn_k_norm post_attention_norm post_ffw_norm", [WIDTH]),
    }),
  },
  recurrent: {
    name: "mamba",
    sizes: { feed_forward_length: 0, "attention.head_count": 0, ...SSM_SIZES },
    layers: [MAMBA],
  },
  hybrid: {
    name: "jamba",
    sizes: { ...LLAMA_SIZES, "attention.head_count_kv": [0, 1], ...SSM_SIZES },
    layers: [
      { ...MAMBA, ...FEED_FORWARD, ...weights("ssm_dt_norm", [RANK]), ...weights("ssm_b_norm ssm_c_norm", [STATE]) },
      LLAMA,
    ],
  },
};

/**
 * Layers that add nothing, so that each token depends on the one before it alone. `attentive` ones have arbitrary
 * attention weights instead, so that it depends on all that the cache holds.
 */
export function layerTensors({ layers }: Architecture, attentive: boolean): GgufTensor[] {
  return layers.flatMap((shapes, layer) =>
    Object.entries(shapes).map(([name, shape], tensor) => {
      const values = new Float32Array(valueCount(shape));
      if (attentive && name.includes("attn")) {
        values.set(values.map((_, index) => (name.includes("norm") ? 1 : Math.sin(index * index + tensor) / 3)));
      }
      return float32Tensor(`blk.${layer}.${name}`, shape, values);
    }),
  );
}
