import { execFile } from "node:child_process";
import { CurbError, codeOf } from "../../core/errors.js";

interface Options {
  readonly signal: AbortSignal;
  readonly cwd?: string;
  readonly env?: NodeJS.ProcessEnv;
  readonly input?: string;
}

/** All that a program such as git or pip prints. Throws its last complaint if it fails. */
export function outputOf([program = "", ...args]: readonly string[], { input, ...options }: Options): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const child = execFile(
      program,
      args,
      { ...options, encoding: "buffer", maxBuffer: Infinity },
      (error, stdout, stderr) => {
        if (!error) resolve(stdout);
        else if (options.signal.aborted) reject(options.signal.reason);
        else if (codeOf(error) === "ENOENT") reject(new CurbError(`${program} is not on PATH: install it.`));
        else
          reject(new CurbError(`${program} failed: ${stderr.toString().trim().split("\n").at(-1) || error.message}`));
      },
    );
    child.stdin?.on("error", () => {}).end(input);
  });
}

/**
 * Copies, and never links, so that nothing in a cell can change the originals. `cp` is several times faster than
 * Node's own copy, and keeps the times by which Python trusts its compiled files.
 */
export async function copyPaths(sources: readonly string[], target: string, signal: AbortSignal): Promise<void> {
  if (sources.length > 0) await outputOf(["cp", "-pPR", ...sources, target], { signal });
}
