import { createHash, randomUUID } from "node:crypto";
import { createReadStream } from "node:fs";
import { mkdir, readdir, rename, rm, stat, utimes } from "node:fs/promises";
import { join } from "node:path";
import { crc32 } from "node:zlib";

const DEFAULT_MAX_BYTES = 2 * 1024 ** 3;
const ENTRY_NAME = /^[0-9a-f]{32}\.[0-9a-f-]+\.(state|partial)$/;

/**
 * Evaluated prompt prefixes on disk, named `KEY.CHECKSUM.state`. llama.cpp would load damaged values without
 * complaint, hence the checksum. A failure here is never an error: the prefix is just evaluated again.
 */
export class StateCache {
  /** `identity` covers all but the tokens that a state depends on. */
  constructor(
    private readonly directory: string,
    private readonly identity: string,
    private readonly maxBytes: number = DEFAULT_MAX_BYTES,
  ) {}

  /** Calls `read` with the file saved for these tokens, if there is a sound one. */
  async restore(tokens: readonly number[], read: (path: string) => Promise<unknown>): Promise<void> {
    const key = this.keyOf(tokens);
    try {
      const name = (await readdir(this.directory)).find((entry) => entry.startsWith(key) && entry.endsWith(".state"));
      if (name === undefined) return;
      const path = join(this.directory, name);
      if (name !== (await entryName(key, path))) return await rm(path);
      await read(path);
      await utimes(path, new Date(), new Date());
    } catch {
      // Costs only time.
    }
  }

  /** Keeps the file that `write` makes, then evicts the entries used longest ago. */
  async save(tokens: readonly number[], write: (path: string) => Promise<unknown>): Promise<void> {
    const key = this.keyOf(tokens);
    const partial = join(this.directory, `${key}.${randomUUID()}.partial`);
    try {
      await mkdir(this.directory, { recursive: true, mode: 0o700 });
      await write(partial);
      await rename(partial, join(this.directory, await entryName(key, partial)));
      await this.evict();
    } catch {
      await rm(partial).catch(() => undefined);
    }
  }

  private keyOf(tokens: readonly number[]): string {
    return createHash("sha256").update(`${this.identity}\n${tokens.join()}`).digest("hex").slice(0, 32);
  }

  private async evict(): Promise<void> {
    const names = (await readdir(this.directory)).filter((name) => ENTRY_NAME.test(name));
    const paths = names.map((name) => join(this.directory, name));
    const entries = await Promise.all(paths.map(async (path) => ({ path, stats: await stat(path) })));
    let keptBytes = 0;
    for (const { path, stats } of entries.sort((a, b) => b.stats.mtimeMs - a.stats.mtimeMs)) {
      if (keptBytes + stats.size > this.maxBytes) await rm(path, { force: true });
      else keptBytes += stats.size;
    }
  }
}

async function entryName(key: string, path: string): Promise<string> {
  let checksum = 0;
  for await (const chunk of createReadStream(path, { highWaterMark: 1 << 20 })) checksum = crc32(chunk, checksum);
  return `${key}.${checksum.toString(16)}.state`;
}
