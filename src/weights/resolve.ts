import { resolve } from "node:path";
import { CurbError, codeOf, messageOf } from "../core/errors.js";
import type { SetupEvent } from "../core/progress.js";
import type { WeightsContext } from "./context.js";
import { type DefaultModel, resolveDefaultModel } from "./default-model.js";
import { resolveHubModel } from "./hub-model.js";
import { resolveLocalModel } from "./local-model.js";
import { parseHubRef } from "./model-ref.js";

export type { DefaultModel };

export interface ResolveWeightsOptions {
  /** A GGUF file, a safetensors folder, or `hf:…`. Undefined picks from `defaultModels`. */
  readonly model: string | undefined;
  readonly defaultModels: readonly DefaultModel[];
  readonly cacheDir: string;
  /** Called only when a default has to be picked. */
  readonly availableMemoryBytes: () => Promise<number>;
  /** Where `HF_ENDPOINT` and `HF_TOKEN` are read. */
  readonly env?: NodeJS.ProcessEnv;
  readonly signal?: AbortSignal;
  readonly emit: (event: SetupEvent) => void;
}

/** The absolute path of a whole GGUF, downloaded and converted if need be. An abort rejects with the signal's reason. */
export async function resolveWeights(options: ResolveWeightsOptions): Promise<string> {
  const { model, env = process.env, signal = new AbortController().signal, emit } = options;
  const context: WeightsContext = { cacheDir: resolve(options.cacheDir), env, signal, emit };
  try {
    signal.throwIfAborted();
    if (model !== undefined) return await resolveNamedModel(model, context);
    const memoryBytes = await options.availableMemoryBytes();
    return await resolveDefaultModel(options.defaultModels, memoryBytes, context, resolveNamedModel);
  } catch (error) {
    signal.throwIfAborted();
    throw explainFileError(error, context.cacheDir);
  }
}

function resolveNamedModel(model: string, context: WeightsContext): Promise<string> {
  const ref = parseHubRef(model);
  return ref ? resolveHubModel(ref, context) : resolveLocalModel(model, context);
}

function explainFileError(error: unknown, cacheDir: string): unknown {
  const code = codeOf(error);
  if (code === "ENOSPC" || code === "EDQUOT") {
    return new CurbError(`The disk that holds ${cacheDir} is full; free some space or set CURB_HOME, then run again.`);
  }
  if (error instanceof Error && "syscall" in error) {
    return new CurbError(
      `Can't use a model file (${messageOf(error)}); check that path and its permissions, or set CURB_HOME to move the cache.`,
    );
  }
  return error;
}
