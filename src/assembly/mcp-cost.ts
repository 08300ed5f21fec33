import { chooseScaffold } from "../coding/scaffold.js";
import type { ToolSpec } from "../core/calls.js";
import { messageOf } from "../core/errors.js";
import { counted } from "../core/text.js";
import type { Model } from "../models/model.js";
import { leftOut, type McpServer } from "../tools/mcp/servers.js";

export interface PromptScale {
  /** The tokens that MCP servers may add in all. */
  readonly room: number;
  tokensOf(tools: readonly ToolSpec[]): Promise<number>;
}

export interface WeighedServer extends McpServer {
  readonly tokens: number;
}

/** Measures what tools add to a prompt that lists `others`. They may take half the context that it leaves. */
export async function promptScale(
  model: Model,
  others: readonly ToolSpec[],
  signal: AbortSignal,
): Promise<PromptScale> {
  const measure = (tools: readonly ToolSpec[]): Promise<number> => {
    const preamble = {
      system: chooseScaffold("auto", model.info.parameters).systemPrompt,
      date: "2000-01-01",
      tools: [...others, ...tools],
    };
    return model.measure({ preamble, entries: [{ role: "user", text: "Go." }] }, signal);
  };
  const base = await measure([]);
  return {
    room: Math.max(0, Math.floor((model.info.contextSize - base) / 2)),
    tokensOf: async (tools) => (await measure(tools)) - base,
  };
}

/** Stops and leaves out each server whose tools don't fit beside those before it, or that the engine refuses. */
export async function weighServers(servers: readonly McpServer[], scale: PromptScale): Promise<WeighedServer[]> {
  const weighed: WeighedServer[] = [];
  let { room } = scale;
  for (const server of servers) {
    try {
      const tokens = server.tools.length > 0 ? await scale.tokensOf(server.tools) : 0;
      if (tokens > room) {
        throw new Error(
          `its tools take ${tokens} tokens, and the context has room for ${room}; pick some with "tools", or raise --context`,
        );
      }
      room -= tokens;
      weighed.push({ ...server, tokens });
    } catch (error) {
      await server.close();
      weighed.push({ ...leftOut(server.name, messageOf(error).replace(/\.$/, "")), tokens: 0 });
    }
  }
  return weighed;
}

export function describeCost({ name, tools, tokens }: WeighedServer): string {
  return `The MCP server "${name}" adds ${counted(tools.length, "tool")} and ${tokens} tokens to the prompt.`;
}
