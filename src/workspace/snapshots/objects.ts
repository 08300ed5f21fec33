import { closeSync, constants, mkdirSync, openSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { readdir, rm } from "node:fs/promises";
import { join } from "node:path";
import { CurbError } from "../../core/errors.js";
import { digestOf } from "../../core/text.js";
import { osPath } from "../files/raw-names.js";
import { type FileVersion, statsOf, type Version, versionOf } from "./version.js";

export const MAX_FILE_BYTES = 50 * 1024 ** 2;

/** Contents by their SHA-256, in a folder that only the user can read, since they include secrets. */
export class Objects {
  /** What this process has added since the last sweep. */
  addedBytes = 0;

  constructor(private readonly folder: string) {}

  /** With `flush`, the content survives a power cut. */
  put(content: Buffer, flush: boolean = false): string {
    const hash = digestOf(content);
    const path = this.pathOf(hash);
    if (statsOf(path)?.size === content.length) return hash;
    const partial = `${path}.${process.pid}`;
    try {
      mkdirSync(this.folder, { recursive: true, mode: 0o700 });
      writeFileSync(partial, content, { mode: 0o600, flush });
      renameSync(partial, path);
    } catch (error) {
      rmSync(partial, { force: true });
      throw error;
    }
    this.addedBytes += content.length;
    return hash;
  }

  pathOf(hash: string): string {
    return join(this.folder, hash);
  }

  get(hash: string): Buffer {
    const content = readIfPossible(this.pathOf(hash));
    if (content && digestOf(content) === hash) return content;
    throw new CurbError(`its saved copy in ${this.folder} is missing or damaged`);
  }

  /** A file's content, or a link's target. Undefined for anything else, and for a file that was not saved. */
  contentOf(version: Version): Buffer | undefined {
    if (version?.kind === "link") return Buffer.from(osPath(version.target));
    return version?.kind === "file" && version.hash ? this.get(version.hash) : undefined;
  }

  /** What is at a path now, with its content saved where it can be. */
  look(path: string, flush: boolean = false): Version {
    const version = versionOf(path, statsOf(path));
    return version?.kind === "file" ? { ...version, hash: this.save(path, version, flush) } : version;
  }

  /** Undefined for a file that is too large or can't be read. */
  save(path: string, { size }: FileVersion, flush: boolean = false): string | undefined {
    const content = size <= MAX_FILE_BYTES ? readIfPossible(path) : undefined;
    return content && this.put(content, flush);
  }

  async keepOnly(hashes: ReadonlySet<string>): Promise<void> {
    for (const name of await readdir(this.folder).catch(() => [])) {
      if (!hashes.has(name)) await rm(join(this.folder, name), { force: true });
    }
    this.addedBytes = 0;
  }
}

/** The flags are for a file that has just been replaced by a link or a pipe. */
function readIfPossible(path: string): Buffer | undefined {
  try {
    const descriptor = openSync(osPath(path), constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
    try {
      return readFileSync(descriptor);
    } finally {
      closeSync(descriptor);
    }
  } catch {
    return undefined;
  }
}
