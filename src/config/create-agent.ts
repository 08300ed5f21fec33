import { Agent } from "../agent/agent.js";
import type { SetupEvent } from "../core/progress.js";
import type { Model } from "../models/model.js";
import { DEFAULT_BUDGET } from "../thinking/setting.js";
import { builtinTools } from "../tools/builtin.js";
import type { Tool } from "../tools/tool.js";
import { type Permissions, Toolbox } from "../tools/toolbox.js";
import { loadConfig } from "./load.js";
import { openModel } from "./open-model.js";
import type { Config, Settings } from "./schema.js";
import { validateSettings } from "./validate.js";

export interface AgentHooks {
  /** Added to the built-in tools. */
  readonly tools?: readonly Tool[];
  /** Asked before a change. Without it and without `yes`, changes are refused. */
  readonly ask?: Permissions["ask"];
  /** Hears of downloads, choices and fallbacks. */
  readonly onSetupEvent?: (event: SetupEvent) => void;
  /** Cancels a download or a model's loading. */
  readonly signal?: AbortSignal;
}

export interface AgentOptions extends Settings, AgentHooks {
  /** Read in place of the workspace's `harness.config.json`. */
  readonly configFile?: string;
}

/** About 2,000 tokens, and at most a quarter of a small context. */
const MAX_OUTPUT_CHARS = 8000;

/** Loads or connects to the model. Options act as flags do: they beat `CURB_*` variables and config files. */
export async function createAgent(options: AgentOptions = {}): Promise<Agent> {
  const { tools, ask, onSetupEvent, signal, configFile, ...settings } = options;
  const overrides = validateSettings(settings, (key) => `The option "${key}"`);
  const config = loadConfig({ overrides, configFile, warn: warningsTo(onSetupEvent) });
  return openAgent(config, { tools, ask, onSetupEvent, signal });
}

export async function openAgent(config: Config, hooks: AgentHooks): Promise<Agent> {
  const model = await openModel(config, { emit: (event) => hooks.onSetupEvent?.(event), signal: hooks.signal });
  return agentFor(model, config, hooks);
}

/** An agent on a model that is already open. */
export function agentFor(model: Model, config: Config, { tools = [], ask, onSetupEvent }: AgentHooks = {}): Agent {
  const { cwd: workspace, thinking = DEFAULT_BUDGET, maxSteps, actionRule, apiKey } = config;
  const toolbox = new Toolbox({
    tools: [...builtinTools({ escapeFlag: model.info.rawStrings }), ...tools],
    workspace,
    permissions: { yes: config.yes ?? false, allow: config.permissions?.allow ?? [], ask },
    maxOutputChars: Math.min(MAX_OUTPUT_CHARS, model.info.contextSize),
    secrets: apiKey === undefined ? [] : [apiKey],
    warn: warningsTo(onSetupEvent),
  });
  return new Agent({ model, toolbox, workspace, thinking, maxSteps, actionRule });
}

export function warningsTo(listener: AgentHooks["onSetupEvent"]): (message: string) => void {
  return (message) => listener?.({ type: "notice", level: "warning", message });
}
