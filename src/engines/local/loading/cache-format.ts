import type { Llama, LlamaModelOptions } from "node-llama-cpp";

export const KV_CACHE_CHOICES = ["auto", "f16", "q8_0", "q4_0"] as const;
export const FLASH_ATTENTION_CHOICES = ["auto", "on", "off"] as const;

export interface CacheSettings {
  readonly kvCache?: (typeof KV_CACHE_CHOICES)[number];
  readonly flashAttention?: (typeof FLASH_ATTENTION_CHOICES)[number];
}

export type CacheType = Exclude<(typeof KV_CACHE_CHOICES)[number], "auto">;

export interface CacheFormat {
  readonly keys: CacheType;
  readonly values: CacheType;
  readonly flashAttention: boolean | "auto";
}

const GGML_TYPES = { f16: "F16", q8_0: "Q8_0", q4_0: "Q4_0" } as const;

export function cacheFormat(type: CacheType, settings: CacheSettings, onGpu: boolean): CacheFormat {
  const { flashAttention: wanted = "auto" } = settings;
  // On a CPU it slows single tokens and small batches, which are most of an agent's work.
  const unasked = type === "f16" ? onGpu && "auto" : true;
  const flashAttention = wanted === "auto" ? unasked : wanted === "on";
  // llama.cpp reads quantized values only with flash attention.
  return { keys: type, values: flashAttention ? type : "f16", flashAttention };
}

export function modelOptionsFor({ keys, values, flashAttention }: CacheFormat): Partial<LlamaModelOptions> {
  return {
    defaultContextFlashAttention: flashAttention,
    experimentalDefaultContextKvCacheKeyType: GGML_TYPES[keys],
    experimentalDefaultContextKvCacheValueType: GGML_TYPES[values],
  };
}

/** Whether every layer fits on the GPU with an 8-bit cache, and not with a 16-bit one. */
export async function quantizingFitsAll(
  llama: Llama,
  modelPath: string,
  contextSize: number,
  settings: CacheSettings,
): Promise<boolean> {
  const { GgmlType, GgufInsights, readGgufFileInfo } = await import("node-llama-cpp");
  const file = await readGgufFileInfo(modelPath, { sourceType: "filesystem", logWarnings: false });
  const insights = await GgufInsights.from(file, llama);
  const fitsAll = async (type: CacheType): Promise<boolean> => {
    const { keys, values, flashAttention } = cacheFormat(type, settings, true);
    const layers = await insights.configurationResolver.resolveModelGpuLayers(
      { fitContext: { contextSize } },
      {
        defaultContextFlashAttention: flashAttention,
        defaultContextKvCacheKeyType: GgmlType[GGML_TYPES[keys]],
        defaultContextKvCacheValueType: GgmlType[GGML_TYPES[values]],
      },
    );
    return layers >= insights.totalLayers;
  };
  return !(await fitsAll("f16")) && fitsAll("q8_0");
}
