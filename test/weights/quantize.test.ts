import { expect, test } from "vitest";
import { decodeFloats, toHalf } from "../../src/weights/convert/floats.js";
import { quantize } from "../../src/weights/convert/quantize.js";

const block = (values: Record<number, number>): Float32Array => Object.assign(new Float32Array(32), values);
const padded = (bytes: number[], length: number, fill: number): number[] =>
  Object.assign(Array(length).fill(fill), bytes);

test("every finite float16 survives a round trip, and ties go to the even neighbour", () => {
  const values = new Float32Array(0x7c00);
  decodeFloats("F16", Uint16Array.from(values.keys()).buffer, values);
  expect([values[1], values[0x3c00], values.at(-1)]).toEqual([2 ** -24, 1, 65504]);
  const wrong = [...values.keys()].filter((bits) => {
    const value = values[bits] as number;
    const tie = (value + (values[bits + 1] ?? 65536)) / 2;
    return toHalf(value) !== bits || toHalf(-value) !== (bits | 0x8000) || toHalf(tie) !== bits + (bits % 2);
  });
  expect(wrong).toEqual([]);
});

test("Q4_0 maps the first extreme to level -8 and pairs value i with i + 16", () => {
  const bytes = quantize("Q4_0", block({ 0: -8, 1: 8, 2: 2.5, 16: 3, 17: -1.6 }));
  expect([...(bytes ?? [])]).toEqual(padded([0x00, 0x3c, 0xb0, 0x6f, 0x8b], 18, 0x88));
});

test("Q8_0 rounds halves away from zero", () => {
  const bytes = quantize("Q8_0", block({ 0: -127, 1: 2.5, 2: -2.5, 3: 0.49 }));
  expect([...Int8Array.from(bytes ?? [])]).toEqual(padded([0x00, 0x3c, -127, 3, -3, 0], 34, 0));
});

test("a block of zeros has the level zero throughout", () => {
  expect([...(quantize("Q4_0", block({})) ?? [])].slice(2)).toEqual(Array(16).fill(0x88));
});
