import { resolve } from "node:path";
import { mapStrings } from "../../core/json.js";
import { secretsIn } from "./secrets.js";

/** A server as the config names it: a program to start, or an address. */
export interface McpServerSettings {
  readonly command?: string;
  readonly args?: readonly string[];
  readonly env?: Readonly<Record<string, string>>;
  readonly cwd?: string;
  readonly url?: string;
  readonly headers?: Readonly<Record<string, string>>;
  readonly tools?: readonly string[];
  readonly timeout?: number;
  readonly startTimeout?: number;
  readonly disabled?: boolean;
}

/** With its variables and defaults filled in. */
export type ResolvedSettings = McpServerSettings &
  Required<Pick<McpServerSettings, "cwd" | "timeout" | "startTimeout">>;

const DEFAULT_SECONDS = { timeout: 120, startTimeout: 30 };
const VARIABLE = /\$\{(?:env:)?(\w+)(?::-([^}]*))?\}/g;

/** Adds the server's secrets to `secrets`. Throws where a variable has no value. */
export function resolveSettings(written: McpServerSettings, workspace: string, secrets: Set<string>): ResolvedSettings {
  const used: [string, string][] = [];
  const fill = (_: string, name: string, fallback: string | undefined): string => {
    if (name === "CURB_API_KEY")
      throw new Error("CURB_API_KEY goes only to the model's server, so use another variable");
    const value = name === "workspaceFolder" ? workspace : process.env[name] || fallback;
    if (value === undefined) throw new Error(`it needs the variable ${name}, which is not set`);
    used.push([name, value]);
    return value;
  };
  const settings: McpServerSettings = mapStrings(written, (text) => text.replace(VARIABLE, fill));
  const { env = {}, headers = {}, args = [], url = "", cwd = "." } = settings;
  const flags = args.map((arg, index): [string, string] => [args[index - 1]?.match(/^--.+/)?.[0] ?? "", arg]);
  const named = [...used, ...Object.entries(env), ...Object.entries(headers), ...flags];
  for (const secret of secretsIn([...named, ["url", url]])) secrets.add(secret);
  return { ...DEFAULT_SECONDS, ...settings, cwd: resolve(workspace, cwd) };
}
