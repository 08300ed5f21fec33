import { once } from "node:events";
import { requireSandbox } from "../assembly/guards.js";
import { openModel } from "../assembly/open-model.js";
import { prepareStart, type Start } from "../assembly/resume.js";
import type { ConfigSources } from "../config/load.js";
import type { CurbEvent } from "../core/events.js";
import type { Model } from "../models/model.js";
import { AgentBackend } from "./agent-backend.js";
import type { Endpoint } from "./client-setups.js";
import { TOKEN_VARIABLE } from "./http/guards.js";
import { type ListenOptions, listen } from "./http/listen.js";
import { ModelBackend } from "./model/model-backend.js";

export interface ServeOptions extends Pick<ListenOptions, "host" | "port" | "origins" | "maxWaiting"> {
  readonly sources: ConfigSources;
  readonly agent: boolean;
  readonly yes: boolean;
  readonly sandbox: boolean;
  readonly parallel?: number;
  readonly show: (event: CurbEvent) => void;
  readonly onReady: (endpoint: Endpoint, workspace: string) => void;
}

/** Serves until `signal` aborts. */
export async function serve(options: ServeOptions, signal: AbortSignal): Promise<void> {
  const { sources, agent, parallel, show } = options;
  const token = process.env[TOKEN_VARIABLE]?.trim() || undefined;
  // So that no command that the model runs inherits it.
  delete process.env[TOKEN_VARIABLE];
  const start = grantedBy(options, await prepareStart(sources));
  if (agent) await requireSandbox(start.config);
  const warn = (message: string): void => show({ type: "notice", level: "warning", message });
  const listener = await listen({ ...options, token, warn });
  let model: Model | undefined;
  try {
    model = await openModel(start.config, { emit: show, signal, peers: !agent && parallel !== 1 });
    listener.serve(
      agent ? new AgentBackend(model, start, show) : new ModelBackend(model, { ...start.config, parallel }, show),
    );
    const { contextSize } = model.info;
    const hasBudget = start.config.thinking !== undefined;
    options.onReady({ url: listener.url, contextSize, hasToken: token !== undefined, hasBudget }, start.config.cwd);
    if (!signal.aborted) await once(signal, "abort");
  } finally {
    await listener.close();
    await model?.dispose();
  }
}

/** What a config grants was meant for the user at the keyboard, not for whoever reaches a port. */
function grantedBy({ yes, sandbox }: ServeOptions, start: Start): Start {
  if (yes) return start;
  const { config } = start;
  const permissions = { allow: [], rules: config.permissions?.rules?.filter(({ action }) => action === "deny") };
  // A check runs unasked, so it is a grant too.
  const commands = sandbox ? {} : { sandbox: false, check: undefined };
  return { ...start, config: { ...config, yes: false, permissions, ...commands } };
}
