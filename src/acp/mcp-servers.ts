import type { McpServer } from "@agentclientprotocol/sdk";
import type { Config } from "../config/schema.js";

type Servers = NonNullable<Config["mcpServers"]>;

/** The editor's servers, as a config would name them. The user chose them there, so they need no `curb trust`. */
export function editorServers(servers: readonly McpServer[]): Servers {
  return Object.fromEntries(servers.map((server) => [server.name, { ...settingsOf(server), literal: true }]));
}

function settingsOf(server: McpServer): Servers[string] {
  if ("url" in server) return { type: server.type, url: server.url, headers: byName(server.headers) };
  return { command: server.command, args: server.args, env: byName(server.env) };
}

function byName(pairs: readonly { name: string; value: string }[]): Record<string, string> {
  return Object.fromEntries(pairs.map(({ name, value }) => [name, value]));
}
