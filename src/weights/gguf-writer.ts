import { writeFile } from "node:fs/promises";

export type GgufValue =
  | { readonly type: "uint32" | "int32" | "float32"; readonly value: number }
  | { readonly type: "bool"; readonly value: boolean }
  | { readonly type: "string"; readonly value: string }
  | { readonly type: "int32[]" | "float32[]"; readonly value: readonly number[] }
  | { readonly type: "string[]"; readonly value: readonly string[] };

export type GgufMetadata = Readonly<Record<string, GgufValue>>;

/** ggml's id for each type, and how many values a block of it holds in how many bytes. */
const TENSOR_TYPES = {
  F32: { id: 0, blockValues: 1, blockBytes: 4 },
  Q4_0: { id: 2, blockValues: 32, blockBytes: 18 },
  Q8_0: { id: 8, blockValues: 32, blockBytes: 34 },
} as const;

export type TensorType = keyof typeof TENSOR_TYPES;

export interface GgufTensor {
  readonly name: string;
  readonly type: TensorType;
  /** In ggml's order: the length of a row comes first. */
  readonly shape: readonly number[];
  /** The encoded bytes. Called when the tensor's turn comes, so that one chunk at a time is in memory. */
  readonly data: () => Iterable<Uint8Array> | AsyncIterable<Uint8Array>;
}

export const GGUF_MAGIC = "GGUF";
export const GGUF_ALIGNMENT = 32;
const GGUF_VERSION = 3;
export const VALUE_TYPES = { uint32: 4, int32: 5, float32: 6, bool: 7, string: 8, array: 9 } as const;

export function encodedBytes(type: TensorType, values: number): number {
  return (values / TENSOR_TYPES[type].blockValues) * TENSOR_TYPES[type].blockBytes;
}

export function valueCount(shape: readonly number[]): number {
  return shape.reduce((product, size) => product * size, 1);
}

export function float32Tensor(name: string, shape: readonly number[], values: Float32Array): GgufTensor {
  return { name, type: "F32", shape, data: () => [bytesOf(values)] };
}

export async function writeGguf(path: string, metadata: GgufMetadata, tensors: readonly GgufTensor[]): Promise<void> {
  await writeFile(path, fileChunks(metadata, tensors));
}

async function* fileChunks(metadata: GgufMetadata, tensors: readonly GgufTensor[]): AsyncGenerator<Uint8Array> {
  const header = encodeHeader(metadata, tensors);
  yield header;
  yield new Uint8Array(paddingAfter(header.length));
  for (const tensor of tensors) {
    let written = 0;
    for await (const chunk of tensor.data()) {
      written += chunk.length;
      yield chunk;
    }
    const expected = encodedBytes(tensor.type, valueCount(tensor.shape));
    if (written !== expected) throw new Error(`Tensor ${tensor.name} gave ${written} bytes instead of ${expected}`);
    yield new Uint8Array(paddingAfter(written));
  }
}

// @huggingface/gguf serialises tensor entries only by copying them from an existing file.
function encodeHeader(metadata: GgufMetadata, tensors: readonly GgufTensor[]): Buffer {
  const entries = Object.entries(metadata);
  const parts = [Buffer.from(GGUF_MAGIC), uint32(GGUF_VERSION), uint64(tensors.length), uint64(entries.length)];
  for (const [key, value] of entries) parts.push(text(key), ...encodeValue(value));
  let offset = 0;
  for (const { name, type, shape } of tensors) {
    parts.push(text(name), uint32(shape.length), ...shape.map(uint64), uint32(TENSOR_TYPES[type].id), uint64(offset));
    const size = encodedBytes(type, valueCount(shape));
    offset += size + paddingAfter(size);
  }
  return Buffer.concat(parts);
}

function encodeValue({ type, value }: GgufValue): Uint8Array[] {
  switch (type) {
    case "uint32":
      return [uint32(VALUE_TYPES.uint32), uint32(value)];
    case "int32":
      return [uint32(VALUE_TYPES.int32), bytesOf(Int32Array.of(value))];
    case "float32":
      return [uint32(VALUE_TYPES.float32), bytesOf(Float32Array.of(value))];
    case "bool":
      return [uint32(VALUE_TYPES.bool), Uint8Array.of(Number(value))];
    case "string":
      return [uint32(VALUE_TYPES.string), text(value)];
    case "int32[]":
      return array(VALUE_TYPES.int32, value.length, bytesOf(Int32Array.from(value)));
    case "float32[]":
      return array(VALUE_TYPES.float32, value.length, bytesOf(Float32Array.from(value)));
    case "string[]":
      return array(VALUE_TYPES.string, value.length, Buffer.concat(value.map(text)));
  }
}

function array(itemType: number, length: number, items: Uint8Array): Uint8Array[] {
  return [uint32(VALUE_TYPES.array), uint32(itemType), uint64(length), items];
}

function text(value: string): Uint8Array {
  const length = Buffer.byteLength(value);
  const bytes = Buffer.allocUnsafe(8 + length);
  bytes.write(value, bytes.writeBigUInt64LE(BigInt(length)));
  return bytes;
}

function uint32(value: number): Uint8Array {
  return bytesOf(Uint32Array.of(value));
}

function uint64(value: number): Uint8Array {
  return bytesOf(BigUint64Array.of(BigInt(value)));
}

function bytesOf(view: ArrayBufferView): Uint8Array {
  return new Uint8Array(view.buffer, view.byteOffset, view.byteLength);
}

function paddingAfter(length: number): number {
  return (GGUF_ALIGNMENT - (length % GGUF_ALIGNMENT)) % GGUF_ALIGNMENT;
}
