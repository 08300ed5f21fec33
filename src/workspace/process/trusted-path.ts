import { existsSync, realpathSync } from "node:fs";
import { devNull } from "node:os";
import { delimiter, isAbsolute } from "node:path";
import { isInside } from "../files/paths.js";

/**
 * `PATH` without what lies in these folders. `npx` and an active Python environment put a part of the workspace on it,
 * where a command could leave a program under the name of one that curb runs.
 */
export function pathOutside(folders: readonly string[]): string {
  const isTrusted = (entry: string): boolean =>
    isAbsolute(entry) &&
    existsSync(entry) &&
    !folders.some((folder) => isInside(folder, entry) || isInside(folder, realpathSync(entry)));
  // An empty one would stand for the working folder.
  return (process.env.PATH ?? "/usr/bin:/bin").split(delimiter).filter(isTrusted).join(delimiter) || devNull;
}
