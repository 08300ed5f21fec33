import { randomUUID } from "node:crypto";
import { constants, type Stats } from "node:fs";
import { access, type FileHandle, mkdir, open, rename, rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import { codeOf } from "../../core/errors.js";

/** Readers see the old content or the new, never part. `path` has its links resolved, so a link to it survives. */
export async function writeAtomically(path: string, content: Buffer, existing: Stats | undefined): Promise<void> {
  // A rename needs only the folder's permission, and would replace a read-only file.
  if (existing) await access(path, constants.W_OK);
  else await makeFolder(dirname(path));
  const temporary = join(dirname(path), `.curb-${randomUUID()}.tmp`);
  const file = await open(temporary, "wx", existing ? 0o600 : 0o666);
  try {
    try {
      await file.writeFile(content);
      if (existing) await copyOwnerAndMode(file, existing);
      await file.sync();
    } finally {
      await file.close();
    }
    await rename(temporary, path);
  } catch (error) {
    await rm(temporary, { force: true });
    throw error;
  }
}

async function makeFolder(path: string): Promise<void> {
  try {
    await mkdir(path, { recursive: true });
  } catch (error) {
    // A file is in the way, which opening the temporary file reports more exactly, as ENOTDIR.
    if (codeOf(error) !== "EEXIST") throw error;
  }
}

async function copyOwnerAndMode(file: FileHandle, { uid, gid, mode }: Stats): Promise<void> {
  // Only root may give a file away. The mode comes second because chown clears the setuid bit.
  await file.chown(uid, gid).catch(() => undefined);
  await file.chmod(mode & 0o7777);
}
