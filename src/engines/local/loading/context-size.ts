import type { LlamaModel } from "node-llama-cpp";
import { freeRam } from "./machine.js";

/** Work on code needs this much, so it may take whatever memory there is. */
const NEEDED_TOKENS = 32_768;
/** Limits in the system prompt follow the size, so it should not change with every megabyte that is free. */
const STEP_TOKENS = 8192;

/**
 * The most that a context may have where no size was given: all that fits in the GPU's free memory, and in half of the
 * free RAM. The other half is for the user's builds and tests, and for subagents.
 */
export async function largestDefaultContext(model: LlamaModel): Promise<number> {
  if (model.trainContextSize <= NEEDED_TOKENS) return NEEDED_TOKENS;
  // The library takes all RAM for free, whatever has been loaded into it.
  const ram = (await freeRam(model)) / 2;
  return model.fileInsights.configurationResolver
    .resolveContextContextSize(
      { min: NEEDED_TOKENS },
      {
        modelGpuLayers: model.gpuLayers,
        modelTrainContextSize: model.trainContextSize,
        flashAttention: model.defaultContextFlashAttention,
        kvCacheKeyType: model.defaultContextKvCacheKeyType,
        kvCacheValueType: model.defaultContextKvCacheValueType,
        getRamState: async () => ({ total: ram, free: ram }),
        getSwapState: async () => ({ total: 0, free: 0 }),
      },
    )
    .then(
      (tokens) => tokens - (tokens % STEP_TOKENS),
      () => NEEDED_TOKENS,
    );
}
