export const FLOAT_BYTES = { BF16: 2, F16: 2, F32: 4 } as const;
export type FloatType = keyof typeof FLOAT_BYTES;

const HALF_SUBNORMAL_STEP = 2 ** -24;
const HALF_SMALLEST_NORMAL = 2 ** -14;
const HALF_INFINITY = 0x7c00;
/** A float32's exponent bias less a float16's, in place. */
const REBIAS = (127 - 15) << 23;

const scratch = new Float32Array(1);
const scratchBits = new Int32Array(scratch.buffer);
const HALF_VALUES = Float32Array.from({ length: 1 << 16 }, (_, bits) => fromHalf(bits));

/** Fills `values` from the start of `stored`. */
export function decodeFloats(dtype: FloatType, stored: ArrayBuffer, values: Float32Array): void {
  const count = values.length;
  if (dtype === "F32") {
    values.set(new Float32Array(stored, 0, count));
    return;
  }
  const halves = new Uint16Array(stored, 0, count);
  if (dtype === "BF16") {
    const bits = new Int32Array(values.buffer, values.byteOffset, count);
    for (let i = 0; i < count; i++) bits[i] = (halves[i] as number) << 16;
  } else {
    for (let i = 0; i < count; i++) values[i] = HALF_VALUES[halves[i] as number] as number;
  }
}

function fromHalf(bits: number): number {
  const sign = bits & 0x8000 ? -1 : 1;
  const exponent = (bits >> 10) & 0x1f;
  const fraction = bits & 0x3ff;
  if (exponent === 0x1f) return fraction === 0 ? sign * Number.POSITIVE_INFINITY : Number.NaN;
  return sign * HALF_SUBNORMAL_STEP * (exponent === 0 ? fraction : (0x400 + fraction) * 2 ** (exponent - 1));
}

/** The float16 bits nearest to a finite float32, ties to even. Node 20 has no Float16Array. */
export function toHalf(value: number): number {
  scratch[0] = value;
  const sign = ((scratchBits[0] as number) >>> 16) & 0x8000;
  if (Math.abs(value) < HALF_SMALLEST_NORMAL) {
    // A float32 between 0.5 and 1 has the same step as a subnormal float16, so the addition does the rounding.
    scratch[0] = Math.abs(value) + 0.5;
    return sign | ((scratchBits[0] as number) & 0x7ff);
  }
  const bits = ((scratchBits[0] as number) & 0x7fffffff) - REBIAS;
  return sign | Math.min(HALF_INFINITY, (bits + 0xfff + ((bits >> 13) & 1)) >> 13);
}
