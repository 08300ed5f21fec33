import { existsSync } from "node:fs";
import type { GGUFParseOutput, GGUFTensorInfo } from "@huggingface/gguf";
import { CurbError } from "../../core/errors.js";
import { readFileStart } from "./file-start.js";
import { shardsOf } from "./gguf-names.js";
import { GGUF_MAGIC, valueCount } from "./gguf-writer.js";

/** Bits a value, by ggml's name for the type. @huggingface/gguf keeps its own table private. */
// biome-ignore format: a table
const BITS_PER_VALUE: Readonly<Record<string, number>> = {
  F32: 32, F16: 16, BF16: 16, Q8_0: 8.5, Q5_1: 6, Q5_0: 5.5, Q4_1: 5, Q4_0: 4.5, MXFP4: 4.25,
  Q6_K: 6.5625, Q5_K: 5.5, Q4_K: 4.5, Q3_K: 3.4375, Q2_K: 2.625,
  IQ4_NL: 4.5, IQ4_XS: 4.25, IQ3_S: 3.4375, IQ3_XXS: 3.0625, IQ2_S: 2.5625, IQ2_XS: 2.3125, IQ2_XXS: 2.0625,
  IQ1_M: 1.75, IQ1_S: 1.5625,
};
/** For a type that the table lacks: too low a figure misses a small cut, too high a one would refuse a whole file. */
const FEWEST_BITS = 1;

/** Refuses a file that llama.cpp would fail on with no useful message. Returns the path to load: the first shard. */
export async function checkGguf(path: string): Promise<string> {
  const shards = shardsOf(path);
  let tensorCount = 0;
  for (const shard of shards) {
    if (!existsSync(shard)) throw new CurbError(`${shard} is missing; put every part of the model in one folder.`);
    const { metadata, tensorInfos } = await readWholeGguf(shard);
    if (String(metadata["general.architecture"]) === "clip") {
      throw new CurbError(`${shard} is a vision projector; name the language model's GGUF instead.`);
    }
    tensorCount += tensorInfos.length;
  }
  if (tensorCount === 0) throw new CurbError(`${path} holds no weights; name a whole model's GGUF instead.`);
  return shards[0];
}

async function readWholeGguf(path: string): Promise<GGUFParseOutput> {
  const { size, start } = await readFileStart(path);
  if (!start.toString("latin1").startsWith(GGUF_MAGIC)) {
    throw new CurbError(`${path} is not a GGUF file; name a GGUF, a safetensors folder or hf:OWNER/NAME.`);
  }
  const { gguf, GGMLQuantizationType } = await import("@huggingface/gguf");
  const header = await gguf(path, { allowLocalFile: true }).catch(() => {
    throw new CurbError(`${path} is truncated or damaged: its header can't be read; download it again.`);
  });
  const endOf = ({ offset, shape, dtype }: GGUFTensorInfo): number => {
    const bits = BITS_PER_VALUE[GGMLQuantizationType[dtype]] ?? FEWEST_BITS;
    return Number(header.tensorDataOffset + offset) + (valueCount(shape.map(Number)) * bits) / 8;
  };
  const needed = header.tensorInfos.reduce((end, info) => Math.max(end, endOf(info)), header.tensorInfoByteRange[1]);
  if (size < needed) {
    throw new CurbError(`${path} is truncated: it has ${size} of at least ${needed} bytes; download it again.`);
  }
  return header;
}
