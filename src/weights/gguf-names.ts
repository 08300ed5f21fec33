import { posix } from "node:path";
import type { HubRef } from "./model-ref.js";

const SHARD = /-(\d{5})-of-(\d{5})\.gguf$/;
/** A head that drafts for another model, known by the start of its name or by its folder. */
const DRAFT_HEAD = /(^|\/)(mtp|dflash|eagle3|dspark)(-[^/]*$|\/)/i;
/** llama.cpp takes these in lower case for drafts anywhere in a name. In upper case, "MTP" marks a whole model. */
const DRAFT_WORD = /[-_.](mtp|dflash|eagle3|dspark)[-.][^/]*$/;
const DEFAULT_QUANTS = ["Q4_K_M", "Q4_0"];

/** Every file of the model that `path` belongs to. llama.cpp is given the first and finds the others by name. */
export function shardsOf(path: string): [string, ...string[]] {
  const total = SHARD.exec(path)?.[2];
  if (total === undefined) return [path];
  const shard = (number: number): string => path.replace(SHARD, `-${String(number).padStart(5, "0")}-of-${total}.gguf`);
  return [shard(1), ...Array.from({ length: Number(total) - 1 }, (_, index) => shard(index + 2))];
}

/** A model's file name, without the part's number and the extension. */
export function stemOf(path: string): string {
  return posix
    .basename(path)
    .replace(SHARD, "")
    .replace(/\.gguf$/i, "");
}

/**
 * One path for each language model among a repo's files: no later shards, vision projectors, importance matrices or
 * draft heads.
 */
export function ggufModels(paths: readonly string[]): string[] {
  const models = paths.filter(
    (path) =>
      /\.gguf$/i.test(path) &&
      !/mmproj|^imatrix|imatrix\.gguf$/i.test(posix.basename(path)) &&
      !DRAFT_HEAD.test(path) &&
      shardsOf(path)[0] === path,
  );
  const plain = models.filter((path) => !DRAFT_WORD.test(path));
  return plain.length > 0 ? plain : models;
}

export function pickGguf(paths: readonly string[], { quant, file }: HubRef): string | undefined {
  if (file !== undefined) return paths.find((path) => path === shardsOf(file)[0]);
  // The shortest name is the plain one: `x-Q4_K_M` rather than `x-UD-Q4_K_M`.
  const models = ggufModels(paths).sort((a, b) => a.length - b.length);
  for (const wanted of quant === undefined ? DEFAULT_QUANTS : [quant]) {
    // `Q4_K` must not match `Q4_K_M`, nor `F16` match `BF16`.
    const label = new RegExp(`(^|[-_./])${wanted}[-./]`, "i");
    const found = models.find((path) => label.test(path));
    if (found !== undefined) return found;
  }
  return undefined;
}
