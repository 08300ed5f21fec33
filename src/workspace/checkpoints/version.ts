import { createHash } from "node:crypto";
import { chmod, lstat, mkdir, readFile, readlink, rm, rmdir, symlink } from "node:fs/promises";
import { dirname } from "node:path";
import { writeAtomically } from "../files/atomic-write.js";
import { isMissing, resolvePath } from "../files/paths.js";

export const MAX_FILE_BYTES = 50 * 1024 ** 2;

const [FILE, PROGRAM, LINK] = ["100644", "100755", "120000"];

/** git's mode and object id, with a space between them. Null where there is no file. */
export type Version = string | null;

export interface Change {
  /** Absolute. */
  readonly path: string;
  readonly before: Version;
  readonly after: Version;
}

export interface Seen {
  readonly version: Version;
  readonly content?: Buffer;
}

export function objectOf(version: string): string {
  return version.slice(FILE.length + 1);
}

/** As git sees it, to which a folder and a path behind a link are no files. Undefined for what can't be saved. */
export async function look(path: string): Promise<Seen | undefined> {
  try {
    const stats = await lstat(path);
    if (stats.isDirectory() || !(await hasNoLinkAbove(path))) return { version: null };
    if (!(stats.isFile() || stats.isSymbolicLink()) || stats.size > MAX_FILE_BYTES) return undefined;
    const content = stats.isFile() ? await readFile(path) : await readlink(path, "buffer");
    const mode = !stats.isFile() ? LINK : stats.mode & 0o100 ? PROGRAM : FILE;
    const id = createHash("sha1").update(`blob ${content.length}\0`).update(content).digest("hex");
    return { version: `${mode} ${id}`, content };
  } catch (error) {
    return isMissing(error) ? { version: null } : undefined;
  }
}

/** A file that is there keeps its owner and who may read it. */
export async function putBack(path: string, version: string, content: Buffer): Promise<void> {
  if (!(await hasNoLinkAbove(path))) throw new Error("a folder above it is now a link");
  const present = await lstat(path).catch(() => undefined);
  const kept = present?.isFile() && !version.startsWith(LINK) ? present : undefined;
  if (present && !kept) await (present.isDirectory() ? rmdir(path) : rm(path));
  if (version.startsWith(LINK)) {
    await mkdir(dirname(path), { recursive: true });
    return symlink(content, path);
  }
  await writeAtomically(path, content, kept);
  const { mode } = await lstat(path);
  const runs = version.startsWith(PROGRAM);
  if (runs !== Boolean(mode & 0o100)) await chmod(path, runs ? mode | ((mode & 0o444) >> 2) : mode & ~0o111);
}

async function hasNoLinkAbove(path: string): Promise<boolean> {
  return (await resolvePath("/", dirname(path))) === dirname(path);
}
