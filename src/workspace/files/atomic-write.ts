import { randomUUID } from "node:crypto";
import {
  accessSync,
  closeSync,
  constants,
  fchmodSync,
  fchownSync,
  fsyncSync,
  mkdirSync,
  openSync,
  realpathSync,
  renameSync,
  rmSync,
  type Stats,
  statSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { codeOf } from "../../core/errors.js";
import { osPath } from "./raw-names.js";

export interface Replacement {
  /** Without it, the file gets the usual mode. */
  readonly mode?: number;
  readonly owner?: Pick<Stats, "uid" | "gid">;
  /** The name to write under first, for a caller that cleans up after a crash. */
  readonly temporaryName?: string;
}

/** Replaces or creates a file. It keeps its owner and mode, and a link to it survives. */
export function writeAtomically(path: string, content: Buffer | string, temporaryName?: string): void {
  const existing = statSync(path, { throwIfNoEntry: false });
  // A rename needs only the folder's permission, and would replace a read-only file.
  if (existing) accessSync(path, constants.W_OK);
  else makeFolder(dirname(path));
  const replacement = { mode: existing && existing.mode & 0o7777, owner: existing, temporaryName };
  replaceAtomically(existing ? realpathSync(path) : path, content, replacement);
}

/** Readers see the old content or the new, never part. */
export function replaceAtomically(path: string, content: Buffer | string, replacement: Replacement): void {
  const { mode, owner, temporaryName = `.curb-${randomUUID()}.tmp` } = replacement;
  const temporary = osPath(join(dirname(path), temporaryName));
  const file = openSync(temporary, "wx", mode === undefined ? 0o666 : 0o600);
  try {
    try {
      writeFileSync(file, content);
      // The mode comes second because a change of owner clears the setuid bit.
      if (owner) giveTo(file, owner);
      if (mode !== undefined) fchmodSync(file, mode);
      fsyncSync(file);
    } finally {
      closeSync(file);
    }
    renameSync(temporary, osPath(path));
  } catch (error) {
    rmSync(temporary, { force: true });
    throw error;
  }
}

function giveTo(file: number, { uid, gid }: Pick<Stats, "uid" | "gid">): void {
  try {
    fchownSync(file, uid, gid);
  } catch {
    // Only root may give a file away.
  }
}

function makeFolder(path: string): void {
  try {
    mkdirSync(path, { recursive: true });
  } catch (error) {
    // A file is in the way, which opening the temporary file reports more exactly, as ENOTDIR.
    if (codeOf(error) !== "EEXIST") throw error;
  }
}
