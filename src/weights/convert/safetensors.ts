import { createReadStream, existsSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { z } from "zod";
import { CurbError } from "../../core/errors.js";
import { unconvertible } from "../errors.js";
import { readFileStart } from "../file-start.js";
import { valueCount } from "../gguf-writer.js";
import { staysInFolder } from "../model-ref.js";
import { FLOAT_BYTES, type FloatType } from "./floats.js";
import { parseSourceJson, readJson, type Source } from "./source.js";

export const INDEX_FILE = "model.safetensors.index.json";
export const SINGLE_FILE = "model.safetensors";

export interface StoredTensor {
  readonly path: string;
  readonly dtype: FloatType;
  /** In PyTorch's order: the length of a row comes last. */
  readonly shape: readonly number[];
  /** Where its bytes start in the file. */
  readonly position: number;
}

const LENGTH_BYTES = 8;
/** The format's own limit. */
const MAX_HEADER_BYTES = 100_000_000;

const shardName = z.string().refine((name) => staysInFolder(name) && !name.includes("/"), "not a plain file name");
const indexSchema = z.object({ weight_map: z.record(z.string(), shardName) });
const count = z.int().nonnegative();
const headerSchema = z.preprocess(
  (header) => Object.fromEntries(Object.entries(Object(header)).filter(([name]) => name !== "__metadata__")),
  z.record(
    z.string(),
    z.object({
      dtype: z.enum(["BF16", "F16", "F32"], "only BF16, F16 and F32 weights are supported"),
      shape: z.array(count),
      data_offsets: z.tuple([count, count]),
    }),
  ),
);

export async function listShards(source: Source): Promise<string[]> {
  const index = await readJson(source, INDEX_FILE, indexSchema);
  return index ? [...new Set(Object.values(index.weight_map))].sort() : [SINGLE_FILE];
}

export async function readTensorIndex(source: Source): Promise<Map<string, StoredTensor>> {
  const shards = await Promise.all((await listShards(source)).map((name) => readShard(source, name)));
  return new Map(shards.flat());
}

async function readShard(source: Source, file: string): Promise<[string, StoredTensor][]> {
  const path = join(source.folder, file);
  if (!existsSync(path)) throw new CurbError(`${source.label} lacks ${file}; download the whole model.`);
  const truncated = new CurbError(`${path} is truncated or not a safetensors file; download it again.`);
  const { size, start } = await readFileStart(path);
  const headerBytes = Number(start.readBigUInt64LE());
  const dataStart = LENGTH_BYTES + headerBytes;
  if (headerBytes === 0 || headerBytes > MAX_HEADER_BYTES || dataStart > size) throw truncated;
  const headerText = await text(createReadStream(path, { start: LENGTH_BYTES, end: dataStart - 1 }));
  return Object.entries(parseSourceJson(source, file, headerText, headerSchema)).map(([name, entry]) => {
    const { dtype, shape, data_offsets: offsets } = entry;
    if (dataStart + offsets[1] > size) throw truncated;
    if (offsets[1] - offsets[0] !== valueCount(shape) * FLOAT_BYTES[dtype]) {
      throw unconvertible(source.label, `the size of ${name} disagrees with its shape`);
    }
    return [name, { path, dtype, shape, position: dataStart + offsets[0] }];
  });
}
