import { totalmem } from "node:os";
import { setImmediate } from "node:timers/promises";
import type { LlamaContext, LlamaModel } from "node-llama-cpp";
import { messageOf } from "../../../core/errors.js";
import { BACKEND_NAMES, type Backend, loadBackend, takeLoggedError } from "./backend.js";
import { defaultThreads, ramLimitBytes } from "./machine.js";

const MAX_DEFAULT_CONTEXT = 32_768;
/** With no context size given, layers stay off the GPU only to leave room for this much. */
const CONTEXT_BEFORE_LAYERS = 8192;

export interface LoadOptions {
  readonly modelPath: string;
  readonly contextSize?: number;
  readonly threads?: number;
  readonly signal?: AbortSignal;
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
  const { modelPath, contextSize, signal } = options;
  const llama = await loadBackend(backend);
  // node-llama-cpp fits to the host's RAM even inside a container.
  if (ramLimitBytes() < totalmem()) await llama.setRamCap(ramLimitBytes());
  const threads = options.threads ?? (await defaultThreads(llama.cpuMathCores));
  let model: LlamaModel | undefined;
  takeLoggedError();
  try {
    model = await llama.loadModel({
      modelPath,
      gpuLayers: backend === "cpu" ? 0 : { fitContext: { contextSize: contextSize ?? CONTEXT_BEFORE_LAYERS } },
      // On a CPU it slows single tokens and small batches, which are most of an agent's work.
      defaultContextFlashAttention: backend === "cpu" ? false : "auto",
      loadSignal: signal,
    });
    const context = await model.createContext({
      contextSize: contextSize ?? { max: MAX_DEFAULT_CONTEXT },
      threads,
      createSignal: signal,
    });
    const share =
      backend === "cpu"
        ? `${threads} ${threads === 1 ? "thread" : "threads"}`
        : `${model.gpuLayers} of ${model.fileInsights.totalLayers} layers`;
    return { context, placement: `${BACKEND_NAMES[backend]}, ${share}` };
  } catch (error) {
    await model?.dispose();
    signal?.throwIfAborted();
    // The log comes from another thread, and may trail the failure by a turn of the event loop.
    await setImmediate();
    throw new LoadError(model ? "context" : "weights", takeLoggedError() ?? messageOf(error));
  }
}
