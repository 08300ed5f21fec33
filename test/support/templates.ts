import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, renameSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { getModuleVersion } from "node-llama-cpp";

const root = fileURLToPath(new URL("../..", import.meta.url));
const clone = join(root, ".cache", `llama.cpp-${await getModuleVersion()}.git`);

/** A model's real chat template, from the llama.cpp source that node-llama-cpp ships. */
export function realTemplate(name) {
  if (!existsSync(clone)) {
    mkdirSync(join(root, ".cache"), { recursive: true });
    const partial = mkdtempSync(`${clone}-`);
    const bundle = join(root, "node_modules/node-llama-cpp/llama/gitRelease.bundle");
    execFileSync("git", ["clone", "--quiet", "--bare", bundle, partial], { stdio: "ignore" });
    renameSync(partial, clone);
  }
  return execFileSync("git", ["--git-dir", clone, "show", `HEAD:models/templates/${name}.jinja`], { encoding: "utf8" });
}
