import { existsSync } from "node:fs";
import { readdir, realpath, rm, stat } from "node:fs/promises";
import { basename, dirname, join, resolve } from "node:path";
import { CurbError, UsageError } from "../core/errors.js";
import { ensureEntry, fingerprint } from "./cache-entry.js";
import type { WeightsContext } from "./context.js";
import { checkGguf } from "./gguf-check.js";
import { type ConvertedQuant, parseConvertedQuant } from "./model-ref.js";

export async function resolveLocalModel(model: string, context: WeightsContext): Promise<string> {
  if (model === "" || /^\w+:\/\//.test(model)) {
    throw new UsageError(
      "The model must be a GGUF file, a safetensors folder or hf:OWNER/NAME; for a server use --server.",
    );
  }
  const suffixed = existsSync(model) ? null : /^(.+):(\w+)$/.exec(model);
  const path = resolve(suffixed?.[1] ?? model);
  const quant = suffixed?.[2];
  if (!existsSync(path)) {
    throw new CurbError(
      `There is no model at ${path}; check the path, take a name from \`curb models\`, or write hf:OWNER/NAME for one on the hub.`,
    );
  }
  const isFolder = (await stat(path)).isDirectory();
  if (isFolder || path.endsWith(".safetensors")) {
    return convertFolder(await realpath(isFolder ? path : dirname(path)), parseConvertedQuant(quant, path), context);
  }
  if (quant !== undefined) throw new UsageError(`Only safetensors take a quantization; drop :${quant} from ${model}.`);
  return checkGguf(path);
}

async function convertFolder(folder: string, quant: ConvertedQuant, outer: WeightsContext): Promise<string> {
  const { convertWeights, DESCRIPTION_FILES, readDescription } = await import("./convert/convert.js");
  const names = (await readdir(folder)).sort();
  const weights = names.filter((name) => name.endsWith(".safetensors"));
  if (weights.length === 0) {
    const gguf = names.find((name) => name.endsWith(".gguf"));
    throw new CurbError(
      `${folder} holds no safetensors; name a GGUF file${gguf ? `, such as ${join(folder, gguf)}` : ""}.`,
    );
  }
  const inputs = [...weights, ...names.filter((name) => DESCRIPTION_FILES.includes(name))];
  const versions = await Promise.all(
    inputs.map(async (name) => {
      const { size, mtimeMs } = await stat(join(folder, name));
      return [name, size, mtimeMs];
    }),
  );
  const conversions = join(outer.cacheDir, "local", `${basename(folder)}-${fingerprint(folder)}`);
  const entryName = `${quant}-${fingerprint(versions)}`;
  return ensureEntry(join(conversions, entryName), outer, async (staging, context) => {
    const source = { folder, label: folder };
    const output = join(staging, `${basename(folder)}-${quant}.gguf`);
    await convertWeights(source, await readDescription(source), quant, output, context);
    // A folder that is trained over and over would otherwise leave a conversion behind each time.
    for (const name of await readdir(conversions)) {
      const outdated = name.startsWith(quant) && !name.startsWith(entryName);
      if (outdated) await rm(join(conversions, name), { recursive: true, force: true });
    }
    return staging;
  });
}
