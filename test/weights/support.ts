import { mkdir, mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";
import type { SetupEvent } from "../../src/core/progress.js";
import { float32Tensor, writeGguf } from "../../src/weights/gguf-writer.js";
import { type ResolveWeightsOptions, resolveWeights } from "../../src/weights/resolve.js";

export type Files = Record<string, Buffer | string>;

export async function tempFolder(files: Files = {}): Promise<string> {
  const folder = await mkdtemp(join(tmpdir(), "curb-weights-"));
  onTestFinished(() => rm(folder, { recursive: true, force: true }));
  for (const [name, content] of Object.entries(files)) {
    await mkdir(dirname(join(folder, name)), { recursive: true });
    await writeFile(join(folder, name), content);
  }
  return folder;
}

/** `resolveWeights` with a cache of its own. With no endpoint given, any use of a hub fails. */
export async function resolver(endpoint = "no hub") {
  const cacheDir = await tempFolder();
  const events: SetupEvent[] = [];
  const resolve = (model: string | undefined, options: Partial<ResolveWeightsOptions> = {}): Promise<string> =>
    resolveWeights({
      model,
      cacheDir,
      defaultModels: [],
      memory: async () => ({ ram: 8e9 }),
      env: { HF_ENDPOINT: endpoint },
      emit: (event) => events.push(event),
      ...options,
    });
  return { cacheDir, events, resolve };
}

/** A well-formed GGUF, though no model. */
export async function ggufBytes(name: string, architecture = "llama", values = 1 << 16): Promise<Buffer> {
  const path = join(await tempFolder(), "x.gguf");
  const data = Float32Array.from({ length: values }, (_, i) => i);
  await writeGguf(
    path,
    {
      "general.architecture": { type: "string", value: architecture },
      "general.name": { type: "string", value: name },
    },
    values > 0 ? [float32Tensor("weights", [values], data)] : [],
  );
  return readFile(path);
}
