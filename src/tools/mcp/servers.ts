import { messageOf } from "../../core/errors.js";
import { clip } from "../../core/text.js";
import { type Secrets, secretFilter } from "../../workspace/secrets/filter.js";
import type { Tool } from "../tool.js";
import { ignoredKeys, type McpServerSettings, resolveSettings } from "./settings.js";
import { type Listing, usableTools } from "./usable-tools.js";

export interface McpServer {
  readonly name: string;
  /** None where it could not be started. */
  readonly tools: readonly Tool[];
  /** All that is wrong with it, as one warning. */
  readonly problem?: string;
  close(): Promise<void>;
}

export interface McpServers {
  /** In the config's order. */
  readonly servers: readonly McpServer[];
  readonly secrets: readonly string[];
  close(): Promise<void>;
}

export interface StartOptions {
  readonly workspace: string;
  /** The names of the other tools. */
  readonly taken?: readonly string[];
  /** Learns the servers' keys, and masks all that they say. */
  readonly filter?: Secrets;
  /** Hears of settings that are ignored, and when a server fails later. */
  readonly warn: (message: string) => void;
  readonly signal: AbortSignal;
}

const MAX_PROBLEMS_SHOWN = 3;
const MAX_PROBLEM_CHARS = 250;

/** Starts them all at once. Throws only when aborted, and then leaves none running. */
export async function startServers(
  configured: Readonly<Record<string, McpServerSettings>> = {},
  { workspace, taken = [], filter = secretFilter(), warn, signal }: StartOptions,
): Promise<McpServers> {
  const secrets = new Set<string>();
  async function list(server: string, written: McpServerSettings): Promise<Listing | McpServer> {
    try {
      const settings = resolveSettings(written, workspace, secrets);
      filter.add([...secrets]);
      const ignored = ignoredKeys(written).map((key) => JSON.stringify(key));
      if (ignored.length > 0) warn(`In the MCP server "${server}", curb ignores ${ignored.join(", ")}.`);
      const { Connection } = await import("./connection.js");
      const connection = new Connection(server, settings, filter, warn);
      return { server, connection, listed: await connection.open(signal), picked: settings.tools };
    } catch (error) {
      return leftOut(server, messageOf(error));
    }
  }

  const enabled = Object.entries(configured).filter(([, { disabled }]) => !disabled);
  const listings = await Promise.all(enabled.map(([name, written]) => list(name, written)));
  const names = new Set(taken);
  const servers = listings.map((listing) => {
    const server = "listed" in listing ? withUsableTools(listing, names) : listing;
    for (const { name } of server.tools) names.add(name);
    return server;
  });
  const close = (): Promise<void> => closeAll(servers);
  await closeAll(servers.filter(({ tools }) => signal.aborted || tools.length === 0));
  signal.throwIfAborted();
  return { servers, secrets: [...secrets], close };
}

export function leftOut(name: string, reason: string): McpServer {
  return { name, tools: [], problem: `The MCP server "${name}" is left out: ${reason}.`, close: async () => {} };
}

function withUsableTools(listing: Listing, taken: ReadonlySet<string>): McpServer {
  const { server: name, connection, listed } = listing;
  const close = (): Promise<void> => connection.close();
  if (listed.length === 0) return { ...leftOut(name, "it offers no tools"), close };
  const { tools, problems } = usableTools(listing, taken);
  if (problems.length === 0) return { name, tools, close };
  const shown = problems.slice(0, MAX_PROBLEMS_SHOWN).map((problem) => clip(problem, MAX_PROBLEM_CHARS));
  const more = problems.length > shown.length ? [`And ${problems.length - shown.length} more`] : [];
  return { name, tools, problem: `In the MCP server "${name}": ${[...shown, ...more].join(". ")}.`, close };
}

async function closeAll(servers: readonly McpServer[]): Promise<void> {
  await Promise.all(servers.map((server) => server.close()));
}
