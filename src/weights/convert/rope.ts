import { z } from "zod";
import { float32Tensor, type GgufMetadata, type GgufTensor } from "../gguf-writer.js";

const positive = z.number().positive();
const theta = { rope_theta: positive.optional() };
const stretched = { ...theta, factor: positive, original_max_position_embeddings: z.int().positive() };

// Strict, because a key that is ignored here would change the model's attention unnoticed.
const scalingSchema = z.discriminatedUnion(
  "rope_type",
  [
    z.strictObject({ rope_type: z.literal("default"), ...theta }),
    z.strictObject({ rope_type: z.literal("linear"), ...theta, factor: positive }),
    z.strictObject({ rope_type: z.literal("yarn"), ...stretched }),
    z.strictObject({
      rope_type: z.literal("llama3"),
      ...stretched,
      low_freq_factor: positive,
      high_freq_factor: positive,
    }),
  ],
  "only linear, yarn and llama3 rope scaling are supported",
);

/** Older configs spell `rope_type` as `type`. */
export const ropeSchema = z.preprocess((value) => {
  const { type = "default", ...rest } = Object(value);
  return { rope_type: type, ...rest };
}, scalingSchema);

export interface Rope {
  readonly theta: number;
  readonly scaling: z.infer<typeof scalingSchema>;
}

export function ropeMetadata({ theta, scaling }: Rope): GgufMetadata {
  return {
    "rope.freq_base": { type: "float32", value: theta },
    ...((scaling.rope_type === "linear" || scaling.rope_type === "yarn") && {
      "rope.scaling.type": { type: "string", value: scaling.rope_type },
      "rope.scaling.factor": { type: "float32", value: scaling.factor },
    }),
    ...(scaling.rope_type === "yarn" && {
      "rope.scaling.original_context_length": { type: "uint32", value: scaling.original_max_position_embeddings },
    }),
  };
}

/** Llama 3 slows only the long waves, which llama.cpp reads as a divisor for each frequency. */
export function ropeTensors({ theta, scaling }: Rope, headSize: number): GgufTensor[] {
  if (scaling.rope_type !== "llama3") return [];
  const { factor, low_freq_factor: low, high_freq_factor: high } = scaling;
  const divisors = Float32Array.from({ length: headSize / 2 }, (_, pair) => {
    const turnsInContext = scaling.original_max_position_embeddings / (2 * Math.PI * theta ** ((2 * pair) / headSize));
    const unscaledShare = Math.min(1, Math.max(0, (turnsInContext - low) / (high - low)));
    return 1 / (unscaledShare + (1 - unscaledShare) / factor);
  });
  return [float32Tensor("rope_freqs.weight", [divisors.length], divisors)];
}
