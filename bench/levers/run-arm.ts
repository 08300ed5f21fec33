import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, existsSync, readFileSync, renameSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { type Arm, UNTIMED } from "./arms.js";

const ROOT = fileURLToPath(new URL("../..", import.meta.url));
const BESIDE_DIST = ["node_modules", "package.json", "bench", "grammars", "harness.config.json"];

/** Runs `curb bench` from the arm's own copy of the built code, which a later run into `folder` uses again. */
export async function runArm(arm: Arm, folder: string, flags: readonly string[]): Promise<void> {
  if (!existsSync(join(folder, "dist"))) buildCopy(arm, folder);
  const own = ["--thinking", arm.thinking ?? "off", ...(arm.flags ?? []), "--yes", "--out", join(folder, "out")];
  const command = [join(folder, "dist/cli/main.js"), "bench", ...flags, ...own];
  const [status] = await once(spawn(process.execPath, command, { stdio: ["ignore", "ignore", "inherit"] }), "exit");
  if (status !== 0) throw new Error(`curb bench ended with status ${status} in the arm ${arm.name}.`);
}

function buildCopy({ patches = [] }: Arm, folder: string): void {
  const draft = join(folder, "unpatched");
  cpSync(join(ROOT, "dist"), draft, { recursive: true });
  for (const [file, old, replacement] of [...UNTIMED, ...patches]) {
    const parts = readFileSync(join(draft, file), "utf8").split(old);
    if (parts.length !== 2) throw new Error(`dist/${file} has \`${old}\` ${parts.length - 1} times, and not once.`);
    writeFileSync(join(draft, file), parts.join(replacement));
  }
  for (const name of BESIDE_DIST) symlinkSync(join(ROOT, name), join(folder, name));
  renameSync(draft, join(folder, "dist"));
}
