import { existsSync, realpathSync } from "node:fs";
import { devNull } from "node:os";
import { delimiter, isAbsolute } from "node:path";
import { isInside } from "../files/paths.js";

/**
 * `PATH` without what lies in these folders. `npx` and an active Python environment put a part of the workspace on it,
 * where a command could leave a program under the name of one that curb runs.
 */
export function pathOutside(folders: readonly string[], path: string = process.env.PATH ?? "/usr/bin:/bin"): string {
  const isTrusted = (entry: string): boolean =>
    isAbsolute(entry) &&
    existsSync(entry) &&
    !folders.some((folder) => isInside(folder, entry) || isInside(folder, realpathSync(entry)));
  // An empty one would stand for the working folder.
  return path.split(delimiter).filter(isTrusted).join(delimiter) || devNull;
}

/**
 * For a program that runs outside the sandbox, while commands may write these folders. Libraries are looked up as
 * programs are, and the usual `LD_LIBRARY_PATH=/opt/cuda/lib:$LD_LIBRARY_PATH` leaves an empty entry.
 */
export function environmentOutside(folders: readonly string[], env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const libraries = env.LD_LIBRARY_PATH && { LD_LIBRARY_PATH: pathOutside(folders, env.LD_LIBRARY_PATH) };
  return { ...env, PATH: pathOutside(folders, env.PATH), ...libraries };
}
