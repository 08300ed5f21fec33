import { mkdir, readFile, rm } from "node:fs/promises";
import { join } from "node:path";
import writeFileAtomic from "write-file-atomic";
import { digestOf } from "../../core/text.js";
import { cannotSave } from "../../sessions/errors.js";
import { type ChangeLog, putBack, stillHolds } from "../../workspace/files/change-log.js";
import type { CodingParts } from "../parts.js";
import type { MemoState, Version } from "./memo.js";

export interface FileChange {
  readonly path: string;
  readonly before: Buffer | undefined;
  readonly after: Buffer | undefined;
}

type Versions = Record<string, Version>;

/** Every version that the file tools have given a file in this turn, kept on disk so that any can be put back. */
export class FileVersions {
  readonly #unsaved: FileChange[] = [];

  constructor(
    private readonly memo: Pick<MemoState, "files" | "best">,
    private readonly folder: string,
    private readonly changes: ChangeLog,
    private readonly beforeRollback: CodingParts["beforeRollback"],
  ) {
    changes.onChange = (path, before, after) => this.#unsaved.push({ path, before, after });
  }

  /** By path, the present version or that at the attempt's start. */
  at(moment: "now" | "base"): Versions {
    return Object.fromEntries(Object.entries(this.memo.files).map(([path, versions]) => [path, versions[moment]]));
  }

  /** Those that differ from what the turn found. */
  get changed(): string[] {
    return Object.entries(this.memo.files).flatMap(([path, { original, now }]) => (original === now ? [] : path));
  }

  /** Equal for equal files. */
  get state(): string {
    return JSON.stringify(this.changed.sort().map((path) => [path, this.memo.files[path]?.now]));
  }

  clear(): Promise<void> {
    return rm(this.folder, { recursive: true, force: true });
  }

  /** Stores the changes since the last call, and returns them. */
  async collect(): Promise<FileChange[]> {
    const changes = this.#unsaved.splice(0);
    for (const { path, before, after } of changes) {
      const [found, now] = [await this.#store(before), await this.#store(after)];
      const known = this.memo.files[path];
      // Where someone else has changed the file, there is no going back past their version.
      if (known && known.now !== found) this.memo.best = undefined;
      this.memo.files[path] =
        known?.now === found ? { ...known, now } : { original: known ? known.original : found, base: found, now };
    }
    return changes;
  }

  /** The next rollback returns to the files as they are now. */
  rebase(): void {
    for (const versions of Object.values(this.memo.files)) versions.base = versions.now;
  }

  /** Safe to repeat after a crash. Returns the paths that it left alone, because someone else has changed them. */
  async moveTo(wanted: Versions): Promise<string[]> {
    const left: string[] = [];
    for (const [path, versions] of Object.entries(this.memo.files)) {
      const version = path in wanted ? (wanted[path] as Version) : versions.base;
      if (version === versions.now) continue;
      const [from, to] = [await this.#load(versions.now), await this.#load(version)];
      if (await stillHolds(path, from)) {
        const done = await this.beforeRollback(path);
        await putBack(path, to).finally(done);
      } else if (!(await stillHolds(path, to))) {
        left.push(path);
        continue;
      }
      this.changes.noteChange(path, from, to);
      versions.now = version;
    }
    this.#unsaved.length = 0;
    return left;
  }

  async #store(content: Buffer | undefined): Promise<Version> {
    if (!content) return null;
    const digest = digestOf(content);
    try {
      await mkdir(this.folder, { recursive: true, mode: 0o700 });
      await writeFileAtomic(join(this.folder, digest), content, { mode: 0o600 });
    } catch (error) {
      throw cannotSave(this.folder, error);
    }
    return digest;
  }

  async #load(version: Version): Promise<Buffer | undefined> {
    return version === null ? undefined : readFile(join(this.folder, version));
  }
}
