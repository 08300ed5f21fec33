import { existsSync } from "node:fs";
import { mkdir, readdir, readlink, realpath, rm, symlink } from "node:fs/promises";
import { dirname, join, posix, relative, resolve } from "node:path";
import fastGlob from "fast-glob";
import { isRecord, parseJson } from "../../core/json.js";
import { isInside } from "../../workspace/files/paths.js";
import { copyPaths } from "./output-of.js";
import { type Files, itemText } from "./task.js";

/** Bundlers and test runners keep the project's own compiled code in these. */
const CACHE = /^\.(cache|tmp|vite.*)$/;

/** Gives each package of the workspace a copy of the `node_modules` that it has in the checkout. */
export async function copyNodeModules(
  files: Files,
  checkout: string,
  workspace: string,
  signal: AbortSignal,
): Promise<void> {
  for (const manifest of [...files.keys()].filter((path) => posix.basename(path) === "package.json")) {
    const folder = join(dirname(manifest), "node_modules");
    const [source, target] = [join(checkout, folder), join(workspace, folder)];
    if (!existsSync(source) || existsSync(target)) continue;
    await mkdir(target);
    const paths = (await readdir(source)).filter((name) => !CACHE.test(name)).map((name) => join(source, name));
    await copyPaths(paths, target, signal);
    await redirectLinks(await realpath(source), target, checkout, workspace);

    const own = parseJson(itemText(files.get(manifest)));
    const installed = join(target, isRecord(own) && typeof own.name === "string" ? own.name : ".");
    // A published copy of the package may hold the answer.
    if (existsSync(installed) && isInside(target, await realpath(dirname(installed)))) {
      await relink(installed, dirname(target));
    }
  }
}

/** A link into the checkout must lead to the same place in the workspace, and one out of it must still lead there. */
async function redirectLinks(source: string, copy: string, checkout: string, workspace: string): Promise<void> {
  const entries = await fastGlob("**", {
    cwd: copy,
    dot: true,
    onlyFiles: false,
    followSymbolicLinks: false,
    objectMode: true,
  });
  for (const { path } of entries.filter(({ dirent }) => dirent.isSymbolicLink())) {
    const link = join(copy, path);
    const target = resolve(dirname(join(source, path)), await readlink(link));
    if (isInside(source, target)) await relink(link, join(copy, relative(source, target)));
    else await relink(link, isInside(checkout, target) ? join(workspace, relative(checkout, target)) : target);
  }
}

async function relink(link: string, target: string): Promise<void> {
  await rm(link, { recursive: true });
  await symlink(target, link);
}
