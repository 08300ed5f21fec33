import { join, resolve } from "node:path";
import envPaths from "env-paths";

export const CONFIG_FILE = "harness.config.json";

export interface StatePaths {
  readonly userConfig: string;
  /** A file for each workspace config that the user has trusted. */
  readonly trusted: string;
  readonly sessions: string;
  /** The messages typed in the terminal. */
  readonly history: string;
  readonly models: string;
  /** Evaluated prompts. Deleting them costs only time. */
  readonly states: string;
}

/** In the platform's usual folders, or all under `CURB_HOME`. */
export function statePaths(env: NodeJS.ProcessEnv): StatePaths {
  const home = env.CURB_HOME ? resolve(env.CURB_HOME) : undefined;
  const { config, data, cache } = home
    ? { config: home, data: home, cache: join(home, "cache") }
    : envPaths("curb", { suffix: "" });
  return {
    userConfig: join(config, CONFIG_FILE),
    trusted: join(data, "trusted"),
    sessions: join(data, "sessions"),
    history: join(data, "history.ndjson"),
    models: join(cache, "models"),
    states: join(cache, "states"),
  };
}
