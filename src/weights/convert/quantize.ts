import { encodedBytes, type TensorType } from "../gguf-writer.js";
import { toHalf } from "./floats.js";

// Each step is rounded to float32, as in ggml, so that the bytes equal those of llama.cpp's own tools.
const { fround } = Math;

export const BLOCK_VALUES = 32;
const MAGNITUDE_BITS = 0x7fffffff;

/** Undefined if a value is infinite or not a number. */
export function quantize(type: TensorType, values: Float32Array): Uint8Array | undefined {
  if (type === "F32") return values.every(Number.isFinite) ? new Uint8Array(values.slice().buffer) : undefined;
  const bits = new Int32Array(values.buffer, values.byteOffset, values.length);
  const output = new Uint8Array(encodedBytes(type, values.length));
  const blockBytes = encodedBytes(type, BLOCK_VALUES) | 0;
  for (let start = 0, at = 0; start < values.length; start += BLOCK_VALUES, at += blockBytes) {
    const extreme = values[indexOfLargestMagnitude(bits, start)] as number;
    if (!Number.isFinite(extreme)) return undefined;
    if (type === "Q4_0") writeQ4Block(values, start, extreme, output, at);
    else writeQ8Block(values, start, extreme, output, at);
  }
  return output;
}

// Without their sign, float bits sort like the magnitudes, and NaN sorts above all. The masks stand in for a branch
// that the processor would mispredict several times a block.
function indexOfLargestMagnitude(bits: Int32Array, start: number): number {
  let largest = 0;
  let index = start;
  for (let i = start; i < start + BLOCK_VALUES; i++) {
    const magnitude = (bits[i] as number) & MAGNITUDE_BITS;
    const isLarger = (largest - magnitude) >> 31;
    largest ^= (largest ^ magnitude) & isLarger;
    index ^= (index ^ i) & isLarger;
  }
  return index;
}

/** The extreme value becomes level -8. Levels are stored plus 8, the block's second half in the high nibbles. */
function writeQ4Block(values: Float32Array, start: number, extreme: number, output: Uint8Array, at: number): void {
  const inverse = writeScale(fround(extreme / -8), output, at);
  for (let i = 0; i < 16; i++) {
    const low = fround(fround((values[start + i] as number) * inverse) + 8.5) | 0;
    const high = fround(fround((values[start + 16 + i] as number) * inverse) + 8.5) | 0;
    // Level 16, the only one out of range, becomes 15.
    output[at + 2 + i] = (low - (low >> 4)) | ((high - (high >> 4)) << 4);
  }
}

function writeQ8Block(values: Float32Array, start: number, extreme: number, output: Uint8Array, at: number): void {
  const inverse = writeScale(fround(Math.abs(extreme) / 127), output, at);
  for (let i = 0; i < BLOCK_VALUES; i++) {
    const level = fround((values[start + i] as number) * inverse);
    // Rounds halves away from zero, which Math.round doesn't.
    output[at + 2 + i] = ((level * 2) | 0) - (level | 0);
  }
}

/** Returns the factor that turns a value into its level. */
function writeScale(scale: number, output: Uint8Array, at: number): number {
  const half = toHalf(scale);
  output[at] = half;
  output[at + 1] = half >> 8;
  return scale === 0 ? 0 : fround(1 / scale);
}
