import { readdir, readlink, realpath } from "node:fs/promises";
import { homedir } from "node:os";
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import { codeOf, ToolError } from "../../core/errors.js";
import { oneLine } from "../../core/text.js";

const MAX_LINK_HOPS = 40;

export function isMissing(error: unknown): boolean {
  return codeOf(error) === "ENOENT" || codeOf(error) === "ENOTDIR";
}

export function absolutePath(workspace: string, path: string): string {
  if (path.includes("\0")) throw new ToolError("A path can't hold a NUL character. Use another path.");
  return /^~(\/|$)/.test(path) ? join(homedir(), path.slice(1)) : resolve(workspace, path);
}

/** Where a path really leads, whether or not it exists yet. Tools act on this, the path that was checked. */
export async function resolvePath(workspace: string, path: string): Promise<string> {
  let hops = 0;
  async function follow(absolute: string): Promise<string> {
    try {
      return await realpath(absolute);
    } catch (error) {
      if (!isMissing(error) || dirname(absolute) === absolute) throw error;
    }
    const parent = await follow(dirname(absolute));
    const name = await storedName(parent, basename(absolute));
    const entry = join(parent, name);
    if (name !== basename(absolute)) return follow(entry);
    const danglingTarget = await readlink(entry).catch(() => undefined);
    if (danglingTarget === undefined) return entry;
    if (++hops > MAX_LINK_HOPS) throw Object.assign(new Error("too many links"), { code: "ELOOP" });
    return follow(resolve(parent, danglingTarget));
  }
  return follow(absolutePath(workspace, path));
}

/** An accented letter has two spellings that look alike. Models write the composed one, and Macs stored the other. */
async function storedName(folder: string, name: string): Promise<string> {
  if (name.normalize("NFC") === name.normalize("NFD")) return name;
  const names: string[] = await readdir(folder).catch(() => []);
  return names.includes(name) ? name : (names.find((other) => other.normalize() === name.normalize()) ?? name);
}

export function isInside(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return way.split(sep)[0] !== ".." && !isAbsolute(way);
}

/** An absolute path as the model should see and write it. */
export function displayPath(workspace: string, path: string): string {
  return oneLine(isInside(workspace, path) ? relative(workspace, path) || "." : path);
}
