import type { ToolSpec } from "../core/calls.js";
import type { NoticeEvent } from "../core/progress.js";
import type { Model } from "../models/model.js";
import { type McpServer, type McpServers, startServers } from "../tools/mcp/servers.js";
import type { Tool } from "../tools/tool.js";
import type { Secrets } from "../workspace/secrets/filter.js";
import { describeCost, promptScale, weighServers } from "./mcp-cost.js";
import type { Start } from "./resume.js";

export interface McpTools extends Omit<McpServers, "servers"> {
  readonly tools: readonly Tool[];
}

export interface McpSetup {
  readonly builtins: readonly Tool[];
  /** The library user's tools. */
  readonly added: readonly Tool[];
  /** Learns the servers' keys, and masks what they say. */
  readonly filter: Secrets;
  readonly emit: (event: NoticeEvent) => void;
  readonly signal?: AbortSignal;
}

/** Starts an agent's MCP servers, and says what each adds to its prompt. */
export async function openMcpTools(model: Model, { config, resumed }: Start, setup: McpSetup): Promise<McpTools> {
  const { builtins, added, filter, emit, signal = new AbortController().signal } = setup;
  const warn = (message: string): void => emit({ type: "notice", level: "warning", message });
  const taken = added.map(({ name }) => name);
  const mcp = await startServers(config.mcpServers, { workspace: config.cwd, taken, filter, warn, signal });
  if (mcp.servers.length === 0) return { ...mcp, tools: [] };
  try {
    const frozen = resumed?.header.preamble.tools;
    const scale = await promptScale(model, builtins, signal);
    const servers = frozen
      ? await weighServers(await keepListed(mcp.servers, frozen), { ...scale, room: Infinity })
      : await weighServers(mcp.servers, scale);
    signal.throwIfAborted();
    for (const server of servers) {
      if (server.problem) warn(server.problem);
      if (server.tools.length > 0) emit({ type: "notice", level: "info", message: describeCost(server) });
    }
    return { ...mcp, tools: servers.flatMap(({ tools }) => tools) };
  } catch (error) {
    await mcp.close();
    throw error;
  }
}

/** A resumed session's prompt is frozen, so it can use only the tools that it already lists. */
function keepListed(servers: readonly McpServer[], listed: readonly ToolSpec[]): Promise<McpServer[]> {
  const names = new Set(listed.map(({ name }) => name));
  return Promise.all(
    servers.map(async (server) => {
      const tools = server.tools.filter(({ name }) => names.has(name));
      if (tools.length === server.tools.length) return server;
      if (tools.length === 0) await server.close();
      const problem = `The MCP server "${server.name}" has tools that this session began without: a new one can use them.`;
      return { ...server, tools, problem: server.problem ?? problem };
    }),
  );
}
