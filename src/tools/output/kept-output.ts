import { lstat, mkdir, readdir, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { ToolError } from "../../core/errors.js";
import { digestOf } from "../../core/text.js";

/** Stands for the output folder, whose real path would cost a slow model seconds to spell. */
const PREFIX = "@output/";
const FILE_NAME = /^[0-9a-f]{10}\.log$/;
const MAX_FOLDER_BYTES = 128 * 1024 * 1024;
const MAX_FILES = 200;

export function isKeptOutput(path: string): boolean {
  return path.startsWith(PREFIX) && FILE_NAME.test(path.slice(PREFIX.length));
}

/** Returns the name that `read` and `search` take. Equal output gets an equal name, as the loop guard needs. */
export async function keepOutput(text: string, folder: string): Promise<string> {
  const name = `${digestOf(text).slice(0, 10)}.log`;
  await mkdir(folder, { recursive: true, mode: 0o700 });
  // Made anew, so that it counts as the newest and no link in its place is followed.
  await rm(join(folder, name), { force: true });
  await makeRoom(folder, Buffer.byteLength(text));
  await writeFile(join(folder, name), text, { flag: "wx", mode: 0o600 });
  return PREFIX + name;
}

async function makeRoom(folder: string, neededBytes: number): Promise<void> {
  const paths = (await readdir(folder)).filter((name) => FILE_NAME.test(name)).map((name) => join(folder, name));
  const files = await Promise.all(paths.map(async (path) => ({ path, stats: await lstat(path) })));
  let [bytes, count] = [neededBytes, 1];
  for (const { path, stats } of files.sort((a, b) => b.stats.mtimeMs - a.stats.mtimeMs)) {
    bytes += stats.size;
    if (++count > MAX_FILES || bytes > MAX_FOLDER_BYTES) await rm(path, { force: true });
  }
}

/** The real file. A link is refused, since it would be read without approval. */
export async function locateKeptOutput(name: string, folder: string | undefined): Promise<string> {
  const path = folder && join(folder, name.slice(PREFIX.length));
  if (path && (await lstat(path).catch(() => undefined))?.isFile()) return path;
  throw new ToolError(`${name} does not exist. Copy the name from the command's result, or run the command again.`);
}
