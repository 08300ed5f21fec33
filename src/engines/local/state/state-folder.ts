import { randomUUID } from "node:crypto";
import { createReadStream } from "node:fs";
import { mkdir, readdir, rename, rm, stat, utimes, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { crc32 } from "node:zlib";
import { digestOf } from "../../../core/text.js";

const ENTRY_NAME = /^[0-9a-f]{32}\.[0-9a-f-]+\.(state|partial)$/;
/** A partial file untouched for this long was left by a process that died. */
const ABANDONED_AFTER_MS = 5 * 60_000;

export interface StateStore {
  readonly directory: string;
  /** Covers all but the tokens that a state depends on. */
  readonly identity: string;
}

export type FileWork = (path: string) => Promise<unknown>;

export function keyOf(text: string): string {
  return digestOf(text).slice(0, 32);
}

/**
 * A bounded folder of files named `KEY.CHECKSUM.state`. llama.cpp would load damaged values without complaint, hence
 * the checksum. A failure here is never an error: the tokens are just evaluated again.
 */
export class StateFolder {
  constructor(
    private readonly directory: string,
    private readonly maxBytes: number,
    private readonly maxEntries: number = Number.POSITIVE_INFINITY,
  ) {}

  async pathsOf(key: string): Promise<string[]> {
    const names = await readdir(this.directory).catch(() => []);
    return names
      .filter((name) => name.startsWith(key) && name.endsWith(".state"))
      .map((name) => join(this.directory, name));
  }

  /** Calls `read` if the file is sound. One that is not, or that `read` fails on, is deleted. */
  async read(path: string, read: FileWork): Promise<boolean> {
    try {
      if (!path.endsWith(await suffixFor(path))) throw new Error("The checksum differs.");
      await read(path);
    } catch {
      await this.remove(path);
      return false;
    }
    await utimes(path, new Date(), new Date()).catch(() => undefined);
    return true;
  }

  /** Keeps the file that `write` fills, and returns its path. */
  async write(key: string, write: FileWork): Promise<string | undefined> {
    const partial = join(this.directory, `${key}.${randomUUID()}.partial`);
    try {
      await mkdir(this.directory, { recursive: true, mode: 0o700 });
      // llama.cpp would create it readable by all, and keeps the mode of a file that exists.
      await writeFile(partial, "", { mode: 0o600 });
      await write(partial);
      const path = join(this.directory, key + (await suffixFor(partial)));
      await rename(partial, path);
      return path;
    } catch {
      await this.remove(partial);
      return undefined;
    }
  }

  async remove(path: string): Promise<void> {
    await rm(path).catch(() => undefined);
  }

  /** Deletes the entries used longest ago, until the rest fit. `newest` stays whatever its size. */
  async evict(newest: string): Promise<void> {
    const names = (await readdir(this.directory).catch(() => [])).filter((name) => ENTRY_NAME.test(name));
    const paths = names.map((name) => join(this.directory, name));
    const found = await Promise.all(
      paths.map((path) =>
        stat(path).then(
          ({ size, mtimeMs }) => [{ path, size, mtimeMs }],
          () => [],
        ),
      ),
    );
    let bytes = 0;
    let count = 0;
    for (const { path, size, mtimeMs } of found.flat().sort((a, b) => b.mtimeMs - a.mtimeMs)) {
      if (path.endsWith(".partial")) {
        if (Date.now() - mtimeMs > ABANDONED_AFTER_MS) await this.remove(path);
      } else if (path === newest || (bytes + size <= this.maxBytes && count < this.maxEntries)) {
        bytes += size;
        count++;
      } else await this.remove(path);
    }
  }
}

async function suffixFor(path: string): Promise<string> {
  let checksum = 0;
  for await (const chunk of createReadStream(path, { highWaterMark: 1 << 20 })) checksum = crc32(chunk, checksum);
  return `.${checksum.toString(16)}.state`;
}
