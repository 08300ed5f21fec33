import { Agent } from "../agent/agent.js";
import { BUILTIN_AGENT_TYPES } from "../agent/subagents/types.js";
import { systemPrompt } from "../agent/wording.js";
import { readInstructions } from "../coding/instructions.js";
import type { Settings } from "../config/schema.js";
import { validateSettings } from "../config/validate.js";
import type { ToolSpec } from "../core/calls.js";
import type { SetupEvent } from "../core/progress.js";
import type { Model } from "../models/model.js";
import { FORMAT_VERSION } from "../sessions/records.js";
import { Session } from "../sessions/session.js";
import { newSessionId, sessionFolder } from "../sessions/store.js";
import { builtinTools } from "../tools/builtin.js";
import { outputCharsFor } from "../tools/output/limits.js";
import type { Tool } from "../tools/tool.js";
import type { Permissions } from "../tools/toolbox.js";
import { Jobs } from "../workspace/process/jobs.js";
import { openMcpTools } from "./mcp-tools.js";
import { openModel } from "./open-model.js";
import { prepareStart, type ResumeOptions, type Start } from "./resume.js";

export interface AgentHooks {
  /** Added to the built-in tools. */
  readonly tools?: readonly Tool[];
  /** Asked before a change. Without it and without `yes`, changes are refused. */
  readonly ask?: Permissions["ask"];
  /** Hears of downloads, choices and fallbacks. */
  readonly onSetupEvent?: (event: SetupEvent) => void;
  /** Cancels a download, a model's loading or the start of MCP servers. */
  readonly signal?: AbortSignal;
}

export interface AgentOptions extends Settings, ResumeOptions, AgentHooks {
  /** Read in place of the workspace's `harness.config.json`. */
  readonly configFile?: string;
}

/** Loads or connects to the model. Options act as flags do: they beat `CURB_*` variables and config files. */
export async function createAgent(options: AgentOptions = {}): Promise<Agent> {
  const { tools, ask, onSetupEvent, signal, configFile, resume, continue: latest, ...settings } = options;
  const overrides = validateSettings(settings, (key) => `The option "${key}"`);
  const start = await prepareStart(
    { overrides, configFile, warn: warningsTo(onSetupEvent) },
    { resume, continue: latest },
  );
  return openAgent(start, { tools, ask, onSetupEvent, signal });
}

export async function openAgent(start: Start, hooks: AgentHooks): Promise<Agent> {
  let model: Model | undefined;
  try {
    model = await openModel(start.config, { emit: (event) => hooks.onSetupEvent?.(event), signal: hooks.signal });
    return await agentFor(model, start, hooks);
  } catch (error) {
    await start.resumed?.close();
    await model?.dispose();
    throw error;
  }
}

/** An agent on a model that is already open. It has MCP servers of its own, which stop when it closes. */
export async function agentFor(
  model: Model,
  start: Start,
  { tools = [], ask, onSetupEvent, signal }: AgentHooks = {},
): Promise<Agent> {
  const { config, store, resumed, remember } = start;
  const { cwd: workspace, thinking, maxSteps, actionRule, safetyMargin, expectedOutput, apiKey } = config;
  const { name, profile, contextSize, rawStrings } = model.info;
  const warn = warningsTo(onSetupEvent);
  const id = newSessionId();
  const jobs = new Jobs();
  const builtins = builtinTools({ escapeFlag: rawStrings, terse: true, jobs });
  const mcp = await openMcpTools(model, start, {
    builtins,
    added: tools,
    emit: (event) => onSetupEvent?.(event),
    signal,
  });

  async function createSession(specs: readonly ToolSpec[]): Promise<Session> {
    const now = new Date();
    const system = systemPrompt(await readInstructions(workspace, contextSize, warn));
    // Swedish dates are YYYY-MM-DD, and unlike toISOString they are in local time.
    const preamble = { system, date: now.toLocaleDateString("sv"), tools: specs };
    const about = { id, createdAt: now.toISOString(), workspace, model: name, profile, settings: remember };
    return Session.create(store.pathOf(id), { type: "session", version: FORMAT_VERSION, ...about, preamble });
  }

  return Agent.open({
    model,
    sessionFolder: resumed?.folder ?? sessionFolder(store.pathOf(id)),
    openSession: async (specs) => resumed ?? createSession(specs),
    toolbox: {
      tools: [...builtins, ...tools, ...mcp.tools],
      workspace,
      permissions: { yes: config.yes ?? false, allow: config.permissions?.allow ?? [], ask: ask && oneAtATime(ask) },
      maxOutputChars: outputCharsFor(contextSize),
      secrets: apiKey === undefined ? mcp.secrets : [apiKey, ...mcp.secrets],
      sqz: config.sqz,
      warn,
    },
    settings: { thinking, maxSteps, actionRule, safetyMargin, expectedOutput },
    subagentThinking: config.subagentThinking,
    agentTypes: { ...BUILTIN_AGENT_TYPES, ...config.agents },
    onClose: async () => void (await Promise.all([jobs.close(), mcp.close()])),
  }).catch(async (error: unknown) => {
    await mcp.close();
    throw error;
  });
}

/** Subagents that run together must not put two questions on the screen at once. */
function oneAtATime(ask: NonNullable<AgentHooks["ask"]>): AgentHooks["ask"] {
  let previous: Promise<unknown> = Promise.resolve();
  return (request) => {
    const answer = previous.then(() => ask(request));
    previous = answer.catch(() => undefined);
    return answer;
  };
}

function warningsTo(listener: AgentHooks["onSetupEvent"]): (message: string) => void {
  return (message) => listener?.({ type: "notice", level: "warning", message });
}
