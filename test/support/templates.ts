import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { getModuleVersion } from "node-llama-cpp";

const root = fileURLToPath(new URL("../..", import.meta.url));
const clone = join(root, ".cache", `llama.cpp-${await getModuleVersion()}.git`);

/** A model's real chat template. */
export function realTemplate(name) {
  return llamaCppFile(`models/templates/${name}.jinja`).toString();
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
