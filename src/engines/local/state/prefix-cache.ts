import { widenState } from "./state-file.js";
import { type FileWork, keyOf, StateFolder, type StateStore } from "./state-folder.js";

const DEFAULT_MAX_BYTES = 2 * 1024 ** 3;

/** Evaluated system prefixes on disk, each found by its exact tokens. */
export class PrefixCache {
  private readonly folder: StateFolder;

  constructor(
    private readonly store: StateStore,
    maxBytes: number = DEFAULT_MAX_BYTES,
  ) {
    this.folder = new StateFolder(store.directory, maxBytes);
  }

  /** Calls `read` with the file saved for these tokens, if there is a sound one. */
  async restore(tokens: readonly number[], read: FileWork): Promise<boolean> {
    const [path] = await this.folder.pathsOf(this.keyFor(tokens));
    return path !== undefined && this.folder.read(path, read);
  }

  async save(tokens: readonly number[], write: FileWork): Promise<void> {
    const path = await this.folder.write(this.keyFor(tokens), write);
    if (path) await this.folder.evict(path);
  }

  private keyFor(tokens: readonly number[]): string {
    return keyOf(`${this.store.identity}\n${tokens.join()}`);
  }
}

/** The prefixes of a context with several sequences, whose files llama.cpp tells apart from those of one with one. */
export class WidePrefixCache extends PrefixCache {
  /** What this cache lacks is converted from `narrow`. */
  constructor(
    { directory, identity }: StateStore,
    private readonly sequences: number,
    private readonly narrow: PrefixCache,
    private readonly hasWindow: boolean,
  ) {
    super({ directory, identity: `${identity} ${sequences}` });
  }

  override async restore(tokens: readonly number[], read: FileWork): Promise<boolean> {
    if (await super.restore(tokens, read)) return true;
    const { narrow, sequences, hasWindow } = this;
    await narrow.restore(tokens, (from) => this.save(tokens, (to) => widenState(from, to, sequences, hasWindow)));
    return super.restore(tokens, read);
  }
}
