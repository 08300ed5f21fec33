import { totalmem } from "node:os";
import { setImmediate } from "node:timers/promises";
import type { Llama, LlamaContext, LlamaModel } from "node-llama-cpp";
import { messageOf } from "../../../core/errors.js";
import type { NoticeEvent } from "../../../core/progress.js";
import { BACKEND_NAMES, type Backend, loadBackend, takeLoggedError } from "./backend.js";
import {
  type CacheFormat,
  type CacheSettings,
  type CacheType,
  cacheFormat,
  modelOptionsFor,
  quantizingFitsAll,
} from "./cache-format.js";
import { largestDefaultContext } from "./context-size.js";
import { defaultThreads, ramLimitBytes } from "./machine.js";

/** With no context size given, layers stay off the GPU only to leave room for this much. */
const CONTEXT_BEFORE_LAYERS = 8192;

export interface LoadOptions extends CacheSettings {
  readonly modelPath: string;
  readonly contextSize?: number;
  readonly threads?: number;
  /** By default, as many as fit. */
  readonly gpuLayers?: number;
  readonly signal?: AbortSignal;
  readonly emit: (event: NoticeEvent) => void;
}

export interface LoadedModel {
  readonly context: LlamaContext;
  /** "CUDA, 37 of 37 layers", "CPU, 8 threads". */
  readonly placement: string;
}

/** A failed load. The message is the bare reason, for the caller to put in a sentence. */
export class LoadError extends Error {
  override name = "LoadError";

  constructor(
    readonly stage: "weights" | "context",
    reason: string,
  ) {
    super(reason.replace(/\s+/g, " ").replace(/\.$/, ""));
  }
}

/** Loads the weights and one context on a backend, fitted to its memory. */
export async function loadModel(backend: Backend, options: LoadOptions): Promise<LoadedModel> {
  const { modelPath, contextSize = CONTEXT_BEFORE_LAYERS, kvCache = "auto", gpuLayers, signal } = options;
  const llama = await loadBackend(backend);
  // node-llama-cpp fits to the host's RAM even inside a container.
  if (ramLimitBytes() < totalmem()) await llama.setRamCap(ramLimitBytes());
  const loadWith = (type: CacheType): Promise<LoadedModel> =>
    loadAs(cacheFormat(type, options, backend !== "cpu"), llama, backend, options);
  if (kvCache !== "auto") return loadWith(kvCache);
  if (backend !== "cpu" && gpuLayers === undefined) {
    try {
      if (await quantizingFitsAll(llama, modelPath, contextSize, options)) {
        const loaded = await loadWith("q8_0");
        const message =
          "With an 8-bit KV cache every layer fits on the GPU, so that is used; --kv-cache f16 turns it off.";
        options.emit({ type: "notice", level: "info", message });
        return loaded;
      }
    } catch {
      // Not every model's cache can be quantized. Any other fault shows again below.
      signal?.throwIfAborted();
    }
  }
  return loadWith("f16");
}

async function loadAs(format: CacheFormat, llama: Llama, backend: Backend, options: LoadOptions): Promise<LoadedModel> {
  const { modelPath, contextSize, signal } = options;
  const threads = options.threads ?? (await defaultThreads(llama.cpuMathCores));
  const gpuLayers = options.gpuLayers ?? { fitContext: { contextSize: contextSize ?? CONTEXT_BEFORE_LAYERS } };
  let model: LlamaModel | undefined;
  takeLoggedError();
  try {
    model = await llama.loadModel({
      modelPath,
      gpuLayers: backend === "cpu" ? 0 : gpuLayers,
      ...modelOptionsFor(format),
      loadSignal: signal,
    });
    const context = await model.createContext({
      contextSize: contextSize ?? { max: await largestDefaultContext(model) },
      threads,
      createSignal: signal,
    });
    const share =
      backend === "cpu"
        ? `${threads} ${threads === 1 ? "thread" : "threads"}`
        : `${model.gpuLayers} of ${model.fileInsights.totalLayers} layers`;
    const cache = format.keys === "f16" ? "" : `, ${format.keys} ${format.values === "f16" ? "keys" : "cache"}`;
    return { context, placement: `${BACKEND_NAMES[backend]}, ${share}${cache}` };
  } catch (error) {
    await model?.dispose();
    signal?.throwIfAborted();
    // The log comes from another thread, and may trail the failure by a turn of the event loop.
    await setImmediate();
    throw new LoadError(model ? "context" : "weights", takeLoggedError() ?? messageOf(error));
  }
}
