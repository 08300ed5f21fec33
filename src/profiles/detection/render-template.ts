import { spawnSync } from "node:child_process";
import { mkdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { LRUCache } from "lru-cache";
import { z } from "zod";
import { parseJson } from "../../core/json.js";
import { digestOf } from "../../core/text.js";

const MAX_TEMPLATE_CHARS = 262_144;
const MAX_PROMPT_CHARS = 20_000;
/** Of processor time, so that a busy machine refuses no good template. */
const MAX_SECONDS = 2;
/** For a single operation that never returns. */
const KILL_AFTER_MS = 30_000;
const MAX_HEAP_MB = 64;

const Renderings = z.array(z.union([z.string(), z.object({ error: z.string() })]));
/** A prompt, or why the template gave none. */
export type Rendering = z.infer<typeof Renderings>[number];

const RENDERER = `
const { Interpreter, Template } = require(process.argv[1]);
const { template, inputs } = JSON.parse(require("node:fs").readFileSync(0, "utf8"));
const { evaluate } = Interpreter.prototype;
let evaluated = 0;
Interpreter.prototype.evaluate = function (node, scope) {
  if (++evaluated % 256 === 0 && process.cpuUsage().user > ${MAX_SECONDS}e6) process.exit(1);
  return evaluate.call(this, node, scope);
};
let parsed;
const render = (input) => {
  try {
    const prompt = (parsed ??= new Template(template)).render(input);
    return prompt.length > ${MAX_PROMPT_CHARS} ? { error: "it writes over ${MAX_PROMPT_CHARS} characters for a short chat" } : prompt;
  } catch (error) {
    return { error: String(error.message).slice(0, 200) };
  }
};
process.stdout.write(JSON.stringify(inputs.map(render)));`;

const recent = new LRUCache<string, Rendering[]>({ max: 16 });

/**
 * A template is a program from a downloaded file, so it runs in a process with limits on time and memory.
 * What it wrote is kept in `cacheDir`, so that only a model's first start pays for that.
 */
export function renderTemplate(template: string, inputs: readonly object[], cacheDir?: string): Rendering[] {
  const failed = (error: string): Rendering[] => inputs.map(() => ({ error }));
  if (template.length > MAX_TEMPLATE_CHARS) return failed(`it has over ${MAX_TEMPLATE_CHARS} characters`);

  const jinja = createRequire(import.meta.url).resolve("@huggingface/jinja");
  const input = JSON.stringify({ template: template.replace(/^\uFEFF|\r(?=\n)/g, ""), inputs });
  // The size tells one version of the library from the next.
  const key = digestOf(`${statSync(jinja).size}${RENDERER}${input}`);
  const file = cacheDir && join(cacheDir, `${key}.json`);
  const known = file ? readCached(file) : recent.get(key);
  if (known?.length === inputs.length) return known;

  const { stdout, error } = spawnSync(
    process.execPath,
    [`--max-old-space-size=${MAX_HEAP_MB}`, "-e", RENDERER, jinja],
    {
      input,
      encoding: "utf8",
      stdio: ["pipe", "pipe", "ignore"],
      timeout: KILL_AFTER_MS,
      killSignal: "SIGKILL",
      cwd: tmpdir(),
      env: { ...process.env, NODE_OPTIONS: "" },
    },
  );
  if (error && (error as NodeJS.ErrnoException).code !== "ETIMEDOUT") return failed(error.message);
  const renderings = Renderings.safeParse(parseJson(stdout)).data;
  if (!renderings) return failed(`it needs over ${MAX_SECONDS} seconds or ${MAX_HEAP_MB} MB`);
  if (file) writeCached(file, stdout);
  else recent.set(key, renderings);
  return renderings;
}

function readCached(file: string): Rendering[] | undefined {
  try {
    return Renderings.parse(JSON.parse(readFileSync(file, "utf8")));
  } catch {
    return undefined;
  }
}

function writeCached(file: string, json: string): void {
  try {
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, json);
  } catch {
    // A cache that can't be written, or only in part, costs only time.
  }
}
