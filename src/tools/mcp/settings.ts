import { resolve } from "node:path";
import { mapStrings } from "../../core/json.js";
import { secretsInValue } from "../../workspace/secrets/values.js";

/** A server as the config names it: a program to start, or an address. */
export interface McpServerSettings {
  readonly type?: string;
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
  /** Its values name no variables, as with an editor's servers. */
  readonly literal?: boolean;
}

/** With its variables and defaults filled in. */
export type ResolvedSettings = McpServerSettings &
  Required<Pick<McpServerSettings, "cwd" | "timeout" | "startTimeout">>;

const DEFAULT_SECONDS = { timeout: 120, startTimeout: 30 };
const VARIABLE = /\$\{(?:env:)?(\w+)(?::-([^}]*))?\}/g;
const KEYS = "type command args env cwd url headers tools timeout startTimeout disabled literal".split(" ");
const PROGRAM_TYPE = /^(?:stdio|local)$/i;
const ADDRESS_TYPE = /^(?:(?:streamable[-_]?)?http|remote)$/i;

/** Those of an entry's keys that only other clients know, such as `autoApprove`, unless they are empty. */
export function ignoredKeys(written: McpServerSettings): string[] {
  const isEmpty = (value: unknown): boolean => value === false || (Array.isArray(value) && value.length === 0);
  return Object.entries(written).flatMap(([key, value]) => (KEYS.includes(key) || isEmpty(value) ? [] : [key]));
}

/** Only curb's own keys, with `url` left only for a server that is reached by it. */
function ownSettings(written: McpServerSettings): McpServerSettings {
  const { type, command, url, tools } = written;
  if (type && !PROGRAM_TYPE.test(type) && !ADDRESS_TYPE.test(type)) {
    throw new Error(`its type, ${JSON.stringify(type)}, is not supported; use "stdio" or "http"`);
  }
  if (!type && command && url) throw new Error('"command" does not go with "url"');
  const needed = (type ? PROGRAM_TYPE.test(type) : !url) ? "command" : "url";
  if (!written[needed]) throw new Error(`it needs a "${needed}"`);
  const dropped = [needed === "url" ? "command" : "url", tools?.includes("*") && "tools"];
  return Object.fromEntries(Object.entries(written).filter(([key]) => KEYS.includes(key) && !dropped.includes(key)));
}

/** Adds the server's secrets to `secrets`. Throws where a variable has no value, or curb can't reach such a server. */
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
  const settings: McpServerSettings = mapStrings(ownSettings(written), (text) =>
    written.literal ? text : text.replace(VARIABLE, fill),
  );
  const { env = {}, headers = {}, args = [], url = "", cwd = "." } = settings;
  const flags = args.map((arg, index): [string, string] => [args[index - 1]?.match(/^--.+/)?.[0] ?? "", arg]);
  const named = [...used, ...Object.entries({ url }), ...Object.entries(env), ...Object.entries(headers), ...flags];
  for (const secret of named.flatMap(([name, value]) => secretsInValue(name, value))) secrets.add(secret);
  return { ...DEFAULT_SECONDS, ...settings, cwd: resolve(workspace, cwd) };
}
