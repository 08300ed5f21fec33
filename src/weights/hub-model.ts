import type { WeightsContext } from "./context.js";
import { findCachedHubModel } from "./hub-cache.js";
import type { HubRef } from "./model-ref.js";

export async function resolveHubModel(ref: HubRef, context: WeightsContext): Promise<string> {
  const cached = await findCachedHubModel(ref, context.cacheDir);
  if (cached !== undefined) return cached;
  const { fetchHubModel } = await import("./hub-fetch.js");
  return fetchHubModel(ref, context);
}
