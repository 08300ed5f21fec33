/** Usage: npx tsx bench/tools.bench.ts [TREE] */

import { execFileSync } from "node:child_process";
import { copyFileSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { readdir, readFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join, relative, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { rgPath } from "@vscode/ripgrep";
import { Bench } from "tinybench";
import type { ToolCall } from "../src/core/calls.js";
import { builtinTools } from "../src/tools/builtin.js";
import { defineTool } from "../src/tools/define-tool.js";
import { Toolbox } from "../src/tools/toolbox.js";
import { languageOf } from "../src/workspace/symbols/languages.js";

const MIN_FILES = 10_000;
const MAX_FILE_BYTES = 512 * 1024;
const WORD = "AbortController";
const NAME_COUNT = 200;
const WAVE_MS = [100, 90, 80, 70, 60, 50, 40, 30];

const slowRead = defineTool({
  name: "slow",
  description: "Wait.",
  schema: { type: "object" },
  effects: "read",
  run: ({ ms }) => sleep(Number(ms), "done"),
});

/** Copies only source files, and no ignore file, so that both sides read the same. Repeats them to reach the size. */
function copySources(tree: string | undefined, to: string): string[] {
  const from = tree ? resolve(tree) : fileURLToPath(new URL("../node_modules", import.meta.url));
  const listing = execFileSync(rgPath, ["--files", "--null", "--no-ignore", "--sort=path", from], {
    maxBuffer: 1 << 30,
  });
  const sources = String(listing)
    .split("\0")
    .filter((path) => languageOf(path) && statSync(path).size <= MAX_FILE_BYTES);
  if (sources.length === 0) throw new Error(`${from} has no source files.`);
  return Array.from({ length: Math.max(sources.length, MIN_FILES) }, (_, at) => {
    const source = sources[at % sources.length] as string;
    const copy = join(
      to,
      String(Math.floor(at / sources.length)),
      relative(from, source).replaceAll("node_modules", "_"),
    );
    mkdirSync(dirname(copy), { recursive: true });
    copyFileSync(source, copy);
    return copy;
  });
}

const matchingLines = (text: string): number => text.split("\n").filter((line) => line.includes(WORD)).length;

async function scan(folder: string): Promise<number> {
  let count = 0;
  for (const entry of await readdir(folder, { withFileTypes: true })) {
    const path = join(folder, entry.name);
    count += entry.isDirectory() ? await scan(path) : matchingLines(await readFile(path, "utf8"));
  }
  return count;
}

function scanSync(folder: string): number {
  let count = 0;
  for (const entry of readdirSync(folder, { withFileTypes: true })) {
    const path = join(folder, entry.name);
    count += entry.isDirectory() ? scanSync(path) : matchingLines(readFileSync(path, "utf8"));
  }
  return count;
}

/** Names from all over the tree, so that no query profits from the one before. */
function definedNames(files: readonly string[]): string[] {
  const names = files.flatMap(
    (file) => /^(?:export )?(?:function|class|def|func|fn) (\w{6,})/m.exec(readFileSync(file, "utf8"))?.[1] ?? [],
  );
  const distinct = [...new Set(names)];
  return distinct.filter((_, at) => at % Math.ceil(distinct.length / NAME_COUNT) === 0);
}

async function measure(workspace: string, files: readonly string[]): Promise<void> {
  const tools = [...builtinTools({ escapeFlag: false }), slowRead];
  const toolbox = new Toolbox({ tools, workspace, permissions: { yes: false, allow: [] }, warn: console.warn });
  const step = async (...calls: ToolCall[]): Promise<string> => {
    toolbox.forget();
    let output = "";
    for await (const event of toolbox.run(calls, new AbortController().signal)) {
      if (event.type === "started") continue;
      if (!event.result.ok) throw new Error(event.result.output);
      output = event.result.output;
    }
    return output;
  };
  const search = (): Promise<string> => step({ name: "search", args: { pattern: WORD } });
  const names = definedNames(files);
  let asked = 0;
  const symbols = (): Promise<string> => step({ name: "symbols", args: { name: names[asked++ % names.length] } });
  const wave = WAVE_MS.map((ms) => ({ name: "slow", args: { ms } }));

  const found = await search();
  const matches = Number(/of (\d+) matches shown/.exec(found)?.[1] ?? matchingLines(found));
  if (matches !== scanSync(workspace)) throw new Error("search and the scan disagree.");
  const megabytes = files.reduce((sum, file) => sum + statSync(file).size, 0) / 2 ** 20;
  console.log(`${files.length} files, ${megabytes.toFixed(0)} MB, ${matches} lines with ${WORD}`);

  // A query that still has files to parse ahead spends seconds on them.
  const queryMs: number[] = [];
  do {
    const began = performance.now();
    await symbols();
    queryMs.push(performance.now() - began);
  } while ((queryMs.at(-1) as number) > 1000);
  const seconds = (ms = 0): string => `${(ms / 1000).toFixed(1)} s`;
  const totalMs = queryMs.reduce((sum, ms) => sum + ms);
  console.log(
    `first symbols query ${seconds(queryMs[0])}; whole index ${seconds(totalMs)} in ${queryMs.length} queries`,
  );

  const bench = new Bench({ time: 1000, iterations: 3, warmup: false, throws: true })
    .add("symbols", symbols, { async: true })
    .add("search", search, { async: true })
    .add("scan", () => scan(workspace), { async: true })
    .add("synchronous scan", () => scanSync(workspace), { async: false })
    .add("wave", () => step(...wave), { async: true })
    .add("slowest read", () => step(...wave.slice(0, 1)), { async: true });
  await bench.run();
  const median = (name: string): number => {
    const result = bench.getTask(name)?.result;
    return result?.state === "completed" ? result.latency.p50 : Number.NaN;
  };
  for (const { name } of bench.tasks)
    console.log(`${name.padEnd(18)}${median(name).toFixed(2).padStart(9)} ms (median)`);
  const ratio = (over: string, under: string, goal = ""): void =>
    console.log(`${over} / ${under}: ${(median(over) / median(under)).toFixed(2)}${goal && ` (goal: ${goal})`}`);
  ratio("scan", "search", "8 or more");
  ratio("scan", "symbols", "100 or more");
  ratio("wave", "slowest read", "1.2 or less");
  ratio("synchronous scan", "search");
  ratio("synchronous scan", "symbols");
}

const workspace = mkdtempSync(join(tmpdir(), "curb-bench-"));
try {
  await measure(workspace, copySources(process.argv[2], workspace));
} finally {
  rmSync(workspace, { recursive: true });
}
