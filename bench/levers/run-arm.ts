import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import type { Arm } from "./arms.js";

const CURB = fileURLToPath(new URL("../../dist/cli/main.js", import.meta.url));

/** Runs `curb bench` with the arm's settings. A later run into `folder` goes on from its results. */
export async function runArm(
  { name, thinking = "off", flags = [], without }: Arm,
  folder: string,
  shared: readonly string[],
): Promise<void> {
  const config = join(folder, "harness.config.json");
  mkdirSync(folder, { recursive: true });
  writeFileSync(config, JSON.stringify({ without }));
  const own = ["--config", config, "--thinking", thinking, ...flags, "--yes", "--out", join(folder, "out")];
  const child = spawn(process.execPath, [CURB, "bench", ...shared, ...own], { stdio: ["ignore", "ignore", "inherit"] });
  const [status] = await once(child, "exit");
  if (status !== 0) throw new Error(`curb bench ended with status ${status} in the arm ${name}.`);
}
