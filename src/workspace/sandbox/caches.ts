import { existsSync, mkdirSync, symlinkSync } from "node:fs";
import { homedir } from "node:os";
import { join, relative, sep } from "node:path";
import { isInside } from "../files/paths.js";

/** These hold programs and models that were installed, which a command with no network can't fetch again. */
const DOWNLOADS = "node ms-playwright Cypress puppeteer prisma deno pypoetry pre-commit huggingface torch".split(" ");

/** Makes a cache folder in `temporary`, and returns the variables that send programs there. `writable` stay in use. */
export function cacheVariables(temporary: string, writable: readonly string[]): Record<string, string> {
  const usual = process.env.XDG_CACHE_HOME || join(homedir(), ".cache");
  const cache = join(temporary, "cache");
  mkdirSync(cache);
  const opened = writable.filter((at) => isInside(usual, at)).map((at) => relative(usual, at).split(sep)[0] ?? "");
  for (const name of new Set([...DOWNLOADS, ...opened])) {
    if (name && existsSync(join(usual, name))) symlinkSync(join(usual, name), join(cache, name));
  }
  return {
    ...(!writable.some((folder) => isInside(folder, usual)) && { XDG_CACHE_HOME: cache }),
    XDG_STATE_HOME: join(temporary, "state"),
    XDG_RUNTIME_DIR: temporary,
    npm_config_cache: join(temporary, "npm"),
    GOCACHE: join(temporary, "go"),
  };
}
