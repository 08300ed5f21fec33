import { z } from "zod";
import { isRecord } from "../core/json.js";
import { byLikeness } from "../core/likeness.js";

const MAX_SECONDS = 3600;
const text = z.string().min(1);
const seconds = z.number().positive().max(MAX_SECONDS);

const known = z
  .object({
    type: z.string().describe('Optional, since "command" or "url" says the same: "stdio" or "http".'),
    command: text.describe("The program to start, without its arguments."),
    args: z.array(z.string()),
    env: z
      .record(z.string(), z.string())
      .describe("The program's variables, beside HOME, LOGNAME, PATH, SHELL, TERM and USER."),
    cwd: text.describe("Where the program runs; by default, in this file's folder."),
    url: text.describe("The address of a streamable HTTP server."),
    headers: z.record(z.string(), z.string()),
    tools: z.array(text).describe("The tools to offer, by the server's own names; by default, all."),
    timeout: seconds.describe("The seconds that a call may take; by default, 120."),
    startTimeout: seconds.describe("The seconds that starting and listing the tools may take; by default, 30."),
    disabled: z.boolean(),
  })
  .partial();

/** Other keys are kept, so that the server's start can say that it ignores them. */
const server: z.ZodType<z.infer<typeof known>> = known.loose().superRefine((settings, context) => {
  if (settings.disabled || settings.command !== undefined || settings.url !== undefined) return;
  const others = Object.keys(settings).filter((key) => !(key in known.shape));
  const [nearest] = byLikeness("command", others);
  context.addIssue(`give it a "command" or a "url"${nearest ? `, since "${nearest}" is not a setting` : ""}`);
});

/** What other clients call the same thing. */
const OTHER_NAMES: Readonly<Record<string, string>> = {
  httpUrl: "url",
  serverUrl: "url",
  baseUrl: "url",
  transport: "type",
  transportType: "type",
  includeTools: "tools",
};

/** An entry as another client may have it, in curb's terms. One that is valid already comes back equal. */
function fromOtherClients(entry: unknown): unknown {
  if (!isRecord(entry)) return entry;
  const { enabled, isActive, ...written } = entry;
  const settings: Record<string, unknown> = Object.fromEntries(
    Object.entries(written)
      .filter(([, value]) => value !== null && value !== "")
      .map(([key, value]) => [(!isRecord(value) && Object.hasOwn(OTHER_NAMES, key) && OTHER_NAMES[key]) || key, value]),
  );
  if (isRecord(settings.transport)) return fromOtherClients({ ...entry, ...settings.transport, transport: null });
  if (enabled === false || isActive === false) settings.disabled = true;

  const asText = (value: unknown): unknown => (typeof value === "object" ? (value ?? "") : String(value));
  if (Array.isArray(settings.args)) settings.args = settings.args.map(asText);
  for (const key of ["env", "headers"]) {
    const values = settings[key];
    if (!isRecord(values)) continue;
    settings[key] = Object.fromEntries(Object.entries(values).map(([name, value]) => [name, asText(value)]));
  }
  const { timeout } = settings;
  // Some count in milliseconds, and take 0 for no limit.
  if (typeof timeout === "number" && timeout > MAX_SECONDS) settings.timeout = Math.min(timeout / 1000, MAX_SECONDS);
  if (timeout === 0) settings.timeout = MAX_SECONDS;
  return settings.disabled === true && !known.safeParse(settings).success ? { disabled: true } : settings;
}

export const mcpServersSchema = z
  .record(z.string(), z.preprocess(fromOtherClients, server))
  .describe("MCP servers whose tools the model may call.");
