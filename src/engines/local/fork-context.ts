import type { LlamaContext } from "node-llama-cpp";
import type { GenerateRequest, GenerationEvent } from "../engine.js";
import { Pool } from "../pool.js";
import { Lane } from "./lane.js";
import { Rounds } from "./rounds.js";
import { PrefixCache, WidePrefixCache } from "./state/prefix-cache.js";
import type { StateStore } from "./state/state-folder.js";

const MAX_SEQUENCES = 3;
/** Fewer forks at once are better than forks with less room than this. */
const MIN_CONTEXT = 8192;

export type Generate = (request: GenerateRequest) => AsyncIterable<GenerationEvent>;

/** The room that forks run in. */
export interface ForkLanes {
  readonly contextSize: number;
  readonly pool: Pool<Generate>;
  close(): Promise<void>;
}

/** A second context on the parent's weights, or undefined if memory has no room for one. */
export async function openForkContext(
  parent: LlamaContext,
  maxContextSize: number,
  store: StateStore | undefined,
): Promise<ForkLanes | undefined> {
  const context = await largestContext(parent, maxContextSize);
  if (!context) return undefined;
  // The library rounds a context up.
  const contextSize = Math.min(maxContextSize, context.contextSize);
  const sources = store ? { prefixes: prefixesFor(context, store), prefixTurn: new Pool([null]) } : {};
  const lanes = Array.from({ length: context.totalSequences }, () => new Lane(context, contextSize, sources));
  const rounds = new Rounds();
  const generators = lanes.map(
    (lane, order): Generate =>
      (request) =>
        lane.generate(request, (work) => rounds.join(order, work)),
  );
  return {
    contextSize,
    pool: new Pool(generators),
    async close() {
      await Promise.all(lanes.map(({ queue }) => queue.close()));
      await context.dispose();
    },
  };
}

async function largestContext(parent: LlamaContext, max: number): Promise<LlamaContext | undefined> {
  const options = { contextSize: { min: Math.min(max, MIN_CONTEXT), max }, threads: parent.idealThreads };
  for (let sequences = MAX_SEQUENCES; sequences > 0; sequences--) {
    const context = await parent.model.createContext({ ...options, sequences }).catch(() => undefined);
    if (context) return context;
  }
  return undefined;
}

function prefixesFor({ model, totalSequences }: LlamaContext, store: StateStore): PrefixCache {
  const { isRecurrent, isHybrid, swaSize } = model.fileInsights;
  const parents = new PrefixCache(store);
  // Only an attention cache records how many sequences its context has. A sliding window makes two of them.
  if (totalSequences === 1 || (isRecurrent && !isHybrid)) return parents;
  return new WidePrefixCache(store, totalSequences, swaSize ? undefined : parents);
}
