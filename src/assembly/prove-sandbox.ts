import { existsSync } from "node:fs";
import { mkdir, mkdtemp, realpath, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Config } from "../config/schema.js";
import { CurbError } from "../core/errors.js";
import { runCommand } from "../workspace/process/run-command.js";
import { environmentOutside } from "../workspace/process/trusted-path.js";
import { UNFILTERED } from "../workspace/secrets/filter.js";
import { requireSandbox, startSandbox } from "./guards.js";

const COMMAND = "echo > inside; echo > ../outside";
const TIMEOUT_MS = 30_000;

/** Throws unless a command can write in a trial workspace and not beside it. */
async function proveSandbox(config: Config, signal: AbortSignal): Promise<void> {
  await requireSandbox(config);
  const folder = await realpath(await mkdtemp(join(tmpdir(), "curb-trial-")));
  const workspace = join(folder, "workspace");
  try {
    await mkdir(workspace);
    const sandbox = await startSandbox({ config: { ...config, cwd: workspace, sandbox: true } });
    const confine = async (script: string): Promise<string> =>
      (await sandbox?.confine({ command: COMMAND, script, searchPaths: {}, readOnly: false }))?.line ?? script;
    const place = {
      workspace,
      env: environmentOutside([config.cwd], process.env),
      secrets: UNFILTERED,
      signal,
      lastChangeAt: 0,
      confine,
    };
    const { output } = await runCommand(COMMAND, TIMEOUT_MS, place).finally(() => sandbox?.close());
    signal.throwIfAborted();
    if (!existsSync(join(workspace, "inside"))) throw new CurbError(`The sandbox can't run a command: ${output}`);
    if (existsSync(join(folder, "outside")))
      throw new CurbError("The sandbox let a write outside the workspace through.");
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

/** Why the sandbox doesn't work here. Undefined if it does. */
export function sandboxProblem(config: Config, signal: AbortSignal): Promise<string | undefined> {
  return proveSandbox(config, signal).then(
    () => undefined,
    (error: unknown) => (error instanceof CurbError ? error.message : Promise.reject(error)),
  );
}
