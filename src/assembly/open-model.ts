import { statePaths } from "../config/paths.js";
import type { Config } from "../config/schema.js";
import type { SetupEvent } from "../core/progress.js";
import type { TokenEngine } from "../engines/engine.js";
import { machineMemory, openLocalEngine, readChatTemplate } from "../engines/local/open.js";
import { openServerEngine } from "../engines/server/open.js";
import { openChatModel } from "../models/chat/open.js";
import { GrammarModel } from "../models/grammar-model.js";
import type { Model } from "../models/model.js";
import type { Profile } from "../profiles/profile.js";
import { selectProfile } from "../profiles/select.js";
import { resolveWeights } from "../weights/resolve.js";

export interface Setup {
  readonly emit: (event: SetupEvent) => void;
  readonly signal?: AbortSignal;
  readonly env?: NodeJS.ProcessEnv;
  /** Whether forks will serve other conversations, and not subagents. */
  readonly peers?: boolean;
}

/** The path of the configured GGUF, downloaded and converted if need be. */
export function findWeights(config: Config, { emit, signal, env = process.env }: Setup): Promise<string> {
  return resolveWeights({
    model: config.model,
    defaultModels: config.defaultModels,
    cacheDir: statePaths(env).models,
    memory: () => machineMemory(config.gpu),
    env,
    signal,
    emit,
  });
}

export async function openEngine(config: Config, setup: Setup): Promise<TokenEngine> {
  const { emit, signal, env = process.env } = setup;
  const { server, apiKey, model, context: contextSize, threads, gpu, gpuLayers, kvCache, flashAttention } = config;
  if (server !== undefined)
    return openServerEngine({ url: server, apiKey, model, contextSize, signal, emit, peers: setup.peers });
  const modelPath = await findWeights(config, setup);
  const placement = { threads, gpu, gpuLayers, kvCache, flashAttention };
  return openLocalEngine({ modelPath, contextSize, ...placement, stateCacheDir: statePaths(env).states, signal, emit });
}

/** Without loading any weights. */
export async function findChatTemplate(config: Config, setup: Setup): Promise<string | undefined> {
  if (config.server === undefined) return readChatTemplate(await findWeights(config, setup));
  const engine = await openEngine(config, setup);
  await engine.dispose();
  return engine.info.chatTemplate;
}

export function profileFor(config: Pick<Config, "profile" | "maxCalls">, template: string | undefined): Profile {
  const profile = selectProfile(config.profile, template);
  return { ...profile, maxCalls: config.maxCalls ?? profile.maxCalls };
}

export async function openModel(config: Config, setup: Setup, engineFor = openEngine): Promise<Model> {
  if (config.engine === "chat" && config.server !== undefined) {
    const { emit, signal } = setup;
    return openChatModel({ ...config, url: config.server, contextSize: config.context, emit, signal });
  }
  const engine = await engineFor(config, setup);
  try {
    return await GrammarModel.create(engine, profileFor(config, engine.info.chatTemplate), config);
  } catch (error) {
    await engine.dispose();
    throw error;
  }
}
