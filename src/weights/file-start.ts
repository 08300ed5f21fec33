import { open, stat } from "node:fs/promises";
import { CurbError } from "../core/errors.js";

const LFS_POINTER = "version https://git-lfs";

/** A weights file's size and first bytes. Refuses the stand-in that a clone without Git LFS leaves. */
export async function readFileStart(path: string): Promise<{ size: number; start: Buffer }> {
  const stats = await stat(path);
  // Opening a pipe would wait for ever.
  if (!stats.isFile()) throw new CurbError(`${path} is not a regular file; name the model's file itself.`);
  const file = await open(path);
  const { buffer: start } = await file.read(Buffer.alloc(LFS_POINTER.length)).finally(() => file.close());
  if (start.toString() === LFS_POINTER) {
    throw new CurbError(`${path} is a Git LFS pointer, not the model; run "git lfs pull" in its repository.`);
  }
  return { size: stats.size, start };
}
