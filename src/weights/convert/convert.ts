import { mkdir, open, rm } from "node:fs/promises";
import { basename, dirname } from "node:path";
import { CurbError } from "../../core/errors.js";
import { progressReporter, type WeightsContext } from "../context.js";
import { requireSpace } from "../disk-space.js";
import { unconvertible } from "../errors.js";
import { encodedBytes, type GgufMetadata, type GgufTensor, valueCount, writeGguf } from "../gguf-writer.js";
import type { ConvertedQuant } from "../model-ref.js";
import { TEMPLATE_FILES } from "./chat-template.js";
import { decodeFloats, FLOAT_BYTES } from "./floats.js";
import { MODEL_CONFIG_FILE, type ModelConfig, modelMetadata, readModelConfig } from "./model-config.js";
import { quantize } from "./quantize.js";
import { ropeTensors } from "./rope.js";
import { INDEX_FILE, readTensorIndex } from "./safetensors.js";
import type { Source } from "./source.js";
import { type PlannedTensor, planTensors } from "./tensor-plan.js";
import { readTokenizerMetadata } from "./tokenizer.js";
import { TOKENIZER_FILES } from "./tokenizer-files.js";

/** Every file that conversion reads, besides the weights. */
export const DESCRIPTION_FILES = [MODEL_CONFIG_FILE, INDEX_FILE, ...TOKENIZER_FILES, ...TEMPLATE_FILES];

export interface Description {
  readonly config: ModelConfig;
  readonly metadata: GgufMetadata;
}

/** llama.cpp's `llama_ftype`. */
const FILE_TYPES = { Q4_0: 2, Q8_0: 7 } as const;
const QUANTIZATION_VERSION = 2;
const CHUNK_VALUES = 1 << 19;

/** Needs no weights, and refuses most of the models that can't be converted. */
export async function readDescription(source: Source): Promise<Description> {
  const config = await readModelConfig(source);
  return { config, metadata: { ...modelMetadata(config), ...(await readTokenizerMetadata(source, config)) } };
}

export async function convertWeights(
  source: Source,
  { config, metadata }: Description,
  quant: ConvertedQuant,
  output: string,
  context: WeightsContext,
): Promise<void> {
  const plan = planTensors(source.label, config, await readTensorIndex(source), quant);
  const totalBytes = plan.reduce((sum, { type, stored }) => sum + encodedBytes(type, valueCount(stored.shape)), 0);
  await mkdir(dirname(output), { recursive: true });
  await rm(output, { force: true });
  await requireSpace(dirname(output), totalBytes);

  const report = progressReporter(context, { phase: "convert", name: basename(output), totalBytes });
  let doneBytes = 0;
  const tensors = plan.map(
    (tensor): GgufTensor => ({
      name: tensor.name,
      type: tensor.type,
      shape: tensor.stored.shape.toReversed(),
      async *data() {
        for await (const chunk of encodeTensor(tensor)) {
          doneBytes += chunk.length;
          report(doneBytes);
          context.signal.throwIfAborted();
          yield chunk;
        }
      },
    }),
  );
  const general: GgufMetadata = {
    "general.name": { type: "string", value: basename(source.label) },
    "general.file_type": { type: "uint32", value: FILE_TYPES[quant] },
    "general.quantization_version": { type: "uint32", value: QUANTIZATION_VERSION },
  };
  try {
    await writeGguf(output, { ...metadata, ...general }, [...ropeTensors(config.rope, config.headSize), ...tensors]);
  } catch (error) {
    // A conversion can't be resumed, so its remains would only take up space.
    await rm(output, { force: true });
    throw error;
  }
}

async function* encodeTensor({ name, type, stored, rotaryHeadSize }: PlannedTensor): AsyncGenerator<Uint8Array> {
  const total = valueCount(stored.shape);
  const rowLength = stored.shape.at(-1) as number;
  const chunkValues = Math.min(total, rowLength * (rotaryHeadSize ?? Math.ceil(CHUNK_VALUES / rowLength)));
  const valueBytes = FLOAT_BYTES[stored.dtype];
  const bytes = new Uint8Array(chunkValues * valueBytes);
  const buffer = new Float32Array(chunkValues);
  const file = await open(stored.path);
  try {
    for (let done = 0; done < total; done += chunkValues) {
      const values = buffer.subarray(0, Math.min(chunkValues, total - done));
      const length = values.length * valueBytes;
      const { bytesRead } = await file.read(bytes, 0, length, stored.position + done * valueBytes);
      if (bytesRead < length) throw new CurbError(`${stored.path} shrank while it was being converted; run again.`);
      decodeFloats(stored.dtype, bytes.buffer, values);
      const encoded = quantize(type, rotaryHeadSize ? interleaveHalves(values, rowLength) : values);
      if (!encoded) throw unconvertible(basename(stored.path), `${name} has NaN or infinite weights`);
      yield encoded;
    }
  } finally {
    await file.close();
  }
}

/** transformers rotates a head's row `i` with row `i + half`; llama.cpp rotates neighbours. */
function interleaveHalves(head: Float32Array, rowLength: number): Float32Array {
  const rows = head.length / rowLength;
  const interleaved = new Float32Array(head.length);
  for (let row = 0; row < rows; row++) {
    const from = ((row >> 1) + ((row % 2) * rows) / 2) * rowLength;
    interleaved.set(head.subarray(from, from + rowLength), row * rowLength);
  }
  return interleaved;
}
