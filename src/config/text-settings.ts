import { type Settings, settingsSchema } from "./schema.js";
import { validateSettings } from "./validate.js";

const STRUCTURED = new Set(["sampling", "permissions", "afterEdit", "agents", "defaultModels", "mcpServers"]);
const TEXT_KEYS = Object.keys(settingsSchema.shape).filter((key) => !STRUCTURED.has(key));

const BOOLEANS = new Map([
  ["true", true],
  ["1", true],
  ["false", false],
  ["0", false],
]);

function flagName(key: string): string {
  return `--${key.replace(/[A-Z]/g, "-$&").toLowerCase()}`;
}

function variableName(key: string): string {
  return `CURB_${key.replace(/[A-Z]/g, "_$&").toUpperCase()}`;
}

export function settingsFromFlags(flags: Record<string, unknown>): Settings {
  return fromText((key) => flags[key], flagName);
}

/** An empty variable counts as unset. */
export function settingsFromEnv(env: NodeJS.ProcessEnv): Settings {
  return fromText((key) => env[variableName(key)]?.trim() || undefined, variableName);
}

function fromText(read: (key: string) => unknown, label: (key: string) => string): Settings {
  return validateSettings(Object.fromEntries(TEXT_KEYS.map((key) => [key, typed(key, read(key))])), label);
}

function typed(key: string, value: unknown): unknown {
  if (typeof value !== "string") return value;
  const { type } = settingsSchema.shape[key as keyof Settings].unwrap();
  if (type === "number") return /^-?\d+(\.\d+)?$/.test(value) ? Number(value) : value;
  if (type === "boolean" || key === "sandbox") return BOOLEANS.get(value.toLowerCase()) ?? value;
  return key === "handOff" && value === "false" ? false : value;
}
