import { createHash } from "node:crypto";
import { existsSync, mkdirSync, realpathSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Settings } from "./schema.js";

/** With these, a cloned repository could run commands, or send the user's files elsewhere. */
const GUARDED_KEYS = ["yes", "permissions", "server", "apiKey", "cwd", "sqz", "mcpServers"] as const;

export function splitGuarded(settings: Settings): { guarded: Settings; harmless: Settings } {
  const entries = Object.entries(settings);
  const isGuarded = ([key]: [string, unknown]): boolean => GUARDED_KEYS.some((guarded) => guarded === key);
  return {
    guarded: Object.fromEntries(entries.filter(isGuarded)),
    harmless: Object.fromEntries(entries.filter((entry) => !isGuarded(entry))),
  };
}

export function isTrusted(store: string, configPath: string, guarded: Settings): boolean {
  return existsSync(recordPath(store, configPath, guarded));
}

/** Trust covers this content at this path: a change to a guarded key ends it. */
export function trust(store: string, configPath: string, guarded: Settings): void {
  mkdirSync(store, { recursive: true, mode: 0o700 });
  writeFileSync(recordPath(store, configPath, guarded), `${configPath}\n`);
}

function recordPath(store: string, configPath: string, guarded: Settings): string {
  const content = JSON.stringify([realpathSync(configPath), Object.entries(guarded).sort()]);
  return join(store, createHash("sha256").update(content).digest("hex"));
}
