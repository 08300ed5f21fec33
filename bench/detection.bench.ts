/**
 * Usage: npm run build && npx tsx bench/detection.bench.ts [MODEL.gguf]. By default it runs a tiny stand-in with
 * Gemma 4's template. That is the worst case: a long template, and a start that loads next to nothing.
 */

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { Bench } from "tinybench";
import { readChatTemplate } from "../src/engines/local/open.js";
import { writeThinker } from "../test/support/thinker.js";
import { median, report } from "./report.js";

const model = process.argv[2] ?? (await writeThinker("gemma4"));
const template = await readChatTemplate(model);
const dist = (path: string): URL => new URL(`../dist/${path}`, import.meta.url);
const folder = mkdtempSync(join(tmpdir(), "curb-bench-"));
const [home, workspace] = [join(folder, "home"), join(folder, "workspace")];
mkdirSync(workspace);
process.on("exit", () => rmSync(folder, { recursive: true }));

/** From launching curb to the model's first token. */
async function start(): Promise<{ overriddenDuration: number }> {
  const started = performance.now();
  const args = [fileURLToPath(dist("cli/main.js")), "run", "Hi.", "--model", model, "--context", "4096", "--json"];
  const child = spawn(process.execPath, args, { cwd: workspace, env: { ...process.env, CURB_HOME: home } });
  for await (const line of createInterface(child.stdout)) {
    if (!["thought_delta", "action_delta"].includes(JSON.parse(line).type)) continue;
    const overriddenDuration = performance.now() - started;
    child.kill("SIGINT");
    child.stdout.resume();
    await once(child, "exit");
    return { overriddenDuration };
  }
  throw new Error("curb ended before its first token.");
}

/** In a new process, so that no code is warm. It includes loading the detector, but not the families. */
function detect(cacheDir: string): { overriddenDuration: number } {
  const script = `
    await Promise.all([import("zod"), import("lru-cache"), import("${dist("profiles/families.js")}")]);
    const started = performance.now();
    const { detectProfile } = await import("${dist("profiles/detection/detect.js")}");
    if (detectProfile(process.argv[1], process.argv[2]).fit !== "exact") throw new Error("No profile matches.");
    console.log(performance.now() - started);`;
  const args = ["--input-type=module", "-e", script, "--", template ?? "", cacheDir];
  return { overriddenDuration: Number(execFileSync(process.execPath, args, { encoding: "utf8" })) };
}

await start();
const bench = new Bench({ time: 0, iterations: 5, warmup: false, throws: true })
  .add("start", start, { async: true })
  .add("warm", () => detect(join(home, "cache", "templates")), { async: false })
  .add("first", () => detect(mkdtempSync(join(folder, "empty-"))), { async: false });
await bench.run();
report("a warm start, to the first token (ms)", median(bench, "start"));
report("detection in a model's first start (ms)", median(bench, "first"));
report("detection, as a share of a warm start (%)", (100 * median(bench, "warm")) / median(bench, "start"), "under 5");
