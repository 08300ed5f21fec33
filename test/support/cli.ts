import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { onTestFinished } from "vitest";
import { scriptGrammar } from "./engines.js";
import { startProxy } from "./proxy.js";
import { sharedTemplateCache } from "./templates.js";
import { tempFolder } from "./workspace.js";

export const CLI = fileURLToPath(new URL("../../dist/cli/main.js", import.meta.url));

/** What scripted steps depend on. A stand-in is small enough to be guided otherwise. */
export const PINNED = { CURB_THREADS: "1", CURB_SCAFFOLD: "light", CURB_ACTION_RULE: "by-state" };

function freshHome() {
  const home = tempFolder();
  for (const folder of [sharedTemplateCache, join(home, "cache")]) mkdirSync(folder, { recursive: true });
  symlinkSync(sharedTemplateCache, join(home, "cache", "templates"));
  return home;
}

/** Starts the built CLI with a home of its own and none of the caller's settings. */
export function startCurb(args, { cwd = tempFolder(), env = {}, input = "" } = {}) {
  const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith("CURB_"));
  const child = spawn(process.execPath, [CLI, ...args], {
    cwd,
    env: { ...Object.fromEntries(inherited), CURB_HOME: env.CURB_HOME ?? freshHome(), ...PINNED, ...env },
  });
  child.stdin.on("error", () => {}).end(input);
  onTestFinished(() => child.kill("SIGKILL"));
  const done = Promise.all([text(child.stdout), text(child.stderr), once(child, "close")]).then(
    ([stdout, stderr, [code]]) => ({
      code,
      stdout,
      stderr,
      get events() {
        return stdout.split("\n").slice(0, -1).map(JSON.parse);
      },
    }),
  );
  return { child, done };
}

export const curb = (args, options) => startCurb(args, options).done;

/** A proxy before a real server that makes each generation follow the next script. A function gives a proxy fault. */
export async function scriptedServer(server, scripts) {
  const queue = [...scripts];
  const proxy = await startProxy(server.url, ({ path, body }) => {
    // Around a delegation, curb also sends requests that only move the cache.
    if (path !== "/completion" || body.n_predict <= 1) return undefined;
    const script = queue.shift();
    return typeof script === "function" ? script(body) : { body: { ...body, grammar: scriptGrammar(script) } };
  });
  onTestFinished(() => proxy.stop());
  return proxy;
}
