import type { WeightsContext } from "./context.js";
import { findCachedHubModel } from "./hub-cache.js";
import type { HubRef } from "./model-ref.js";
import { findCopiedGguf } from "./other-stores.js";

export async function resolveHubModel(ref: HubRef, context: WeightsContext): Promise<string> {
  const found = await findHubModelOnDisk(ref, context);
  if (found !== undefined) return found;
  const { fetchHubModel } = await import("./hub-fetch.js");
  return fetchHubModel(ref, context);
}

/** In curb's cache, or else where another program has put it. */
export async function findHubModelOnDisk(ref: HubRef, { cacheDir, env }: WeightsContext): Promise<string | undefined> {
  return (await findCachedHubModel(ref, cacheDir)) ?? findCopiedGguf(ref, env);
}
