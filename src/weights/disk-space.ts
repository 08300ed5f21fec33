import { statfs } from "node:fs/promises";
import { CurbError } from "../core/errors.js";
import { gigabytes } from "./context.js";

export async function requireSpace(folder: string, bytes: number): Promise<void> {
  const { bavail, bsize } = await statfs(folder);
  if (bytes > bavail * bsize) {
    throw new CurbError(
      `The model needs ${gigabytes(bytes)} in ${folder} and the disk has ${gigabytes(bavail * bsize)}; free some space or set CURB_HOME.`,
    );
  }
}
