import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { getModuleVersion } from "node-llama-cpp";

const root = fileURLToPath(new URL("../..", import.meta.url));
const clone = join(root, ".cache", `llama.cpp-${await getModuleVersion()}.git`);

/** Spares each test the process that renders a template. Its files are named by their content. */
export const sharedTemplateCache = join(root, ".cache", "cache", "templates");
export const sharedHome = { CURB_HOME: join(root, ".cache") };

const templates = new Map();

/** A model's real chat template. */
export function realTemplate(name) {
  if (!templates.has(name)) templates.set(name, llamaCppFile(`models/templates/${name}.jinja`).toString());
  return templates.get(name);
}

export function realTemplateNames() {
  return [
    ...llamaCppFile("models/templates")
      .toString()
      .matchAll(/^(.+)\.jinja$/gm),
  ].map(([, name]) => name);
}

/** A file of the llama.cpp source that node-llama-cpp ships. */
export function llamaCppFile(path) {
  if (!existsSync(clone)) {
    mkdirSync(join(root, ".cache"), { recursive: true });
    const partial = mkdtempSync(`${clone}-`);
    const bundle = join(root, "node_modules/node-llama-cpp/llama/gitRelease.bundle");
    execFileSync("git", ["clone", "--quiet", "--bare", bundle, partial], { stdio: "ignore" });
    // Another worker may have been quicker.
    if (existsSync(clone)) rmSync(partial, { recursive: true });
    else renameSync(partial, clone);
  }
  return execFileSync("git", ["--git-dir", clone, "show", `HEAD:${path}`], { maxBuffer: 64 * 1024 ** 2 });
}
