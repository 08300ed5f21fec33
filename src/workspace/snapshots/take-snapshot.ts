import { existsSync, readdirSync, type Stats } from "node:fs";
import { sep } from "node:path";
import { CurbError } from "../../core/errors.js";
import { nameOfBytes, osPath } from "../files/raw-names.js";
import { pacer } from "../symbols/pace.js";
import { type IgnoreTest, ignoreTest } from "./ignored.js";
import { MAX_FILE_BYTES, type Objects } from "./objects.js";
import { type FileNode, type FolderNode, type Snapshot, type SnapshotNode, skippedFolders } from "./tree.js";
import { type FolderVersion, identityOf, modeOf, type Skipped, sameContent, statsOf, versionOf } from "./version.js";

export interface SnapshotLimits {
  /** Of the files and folders that are listed. */
  readonly entries: number;
  /** Where there are too many, an ignored folder with more than this is not listed. */
  readonly entriesOfIgnoredFolder: number;
  /** Of the new and changed files that one snapshot saves. */
  readonly savedFiles: number;
  readonly savedBytes: number;
}

export const SNAPSHOT_LIMITS: SnapshotLimits = {
  entries: 250_000,
  entriesOfIgnoredFolder: 10_000,
  savedFiles: 50_000,
  savedBytes: 500 * 1024 ** 2,
};

const CACHE_NAMES = new Set(["node_modules", "__pycache__"]);
/** A virtual environment, a conda environment, and a cache by the Cache Directory Tagging Specification. */
const CACHE_MARKS = ["pyvenv.cfg", "conda-meta", "CACHEDIR.TAG"];
/** File times lag the clock by a timer's tick. Times in whole seconds come from a file system that may count in twos. */
const [FINE_TICK_MS, COARSE_TICK_MS] = [50, 2100];
const NO_CHILDREN: ReadonlyMap<string, SnapshotNode> = new Map();

export interface SnapshotSource {
  readonly root: string;
  /** curb's own files and folders, which are left out. */
  readonly state: readonly string[];
  readonly objects: Objects;
  readonly limits?: SnapshotLimits;
}

class TooManyEntries extends CurbError {}

/**
 * Reads only what has changed since `previous`. With `keepKinds`, a folder is skipped or not as it was there, even after
 * a move, so that what a command did shows as no more and no less.
 */
export async function takeSnapshot(
  source: SnapshotSource,
  previous: Snapshot | undefined,
  keepKinds: boolean = false,
): Promise<Snapshot> {
  const scan = (skipLarge?: IgnoreTest): Promise<Snapshot> => new Scan(source, previous, keepKinds, skipLarge).run();
  return scan().catch((error: unknown) =>
    error instanceof TooManyEntries ? scan(ignoreTest(source.root)) : Promise.reject(error),
  );
}

class Scan {
  readonly #startedAt = Date.now();
  readonly #pace = pacer(new AbortController().signal);
  readonly #limits: SnapshotLimits;
  readonly #unsaved: { readonly path: string; readonly file: FileNode }[] = [];
  #skippedBefore: Map<string | undefined, Skipped | undefined> | undefined;
  #entries = 0;

  constructor(
    private readonly source: SnapshotSource,
    private readonly previous: Snapshot | undefined,
    private readonly keepKinds: boolean,
    private readonly skipLarge: IgnoreTest | undefined,
  ) {
    this.#limits = source.limits ?? SNAPSHOT_LIMITS;
  }

  async run(): Promise<Snapshot> {
    const { root } = this.source;
    const stats = statsOf(root);
    if (!stats?.isDirectory()) throw new CurbError(`${root} is gone`);
    const snapshot = await this.#folder(root, "", stats, this.previous);
    await this.#saveSmallestFirst();
    return snapshot;
  }

  async #folder(path: string, name: string, stats: Stats, old: SnapshotNode | undefined): Promise<FolderNode> {
    await this.#pace();
    const version = versionOf(path, stats) as FolderVersion;
    const known = old?.kind === "folder" ? old : undefined;
    const same = known?.ino === version.ino && known.born === version.born ? known : undefined;
    const isListed = same?.stamp === stats.ctimeMs && !same.skipped;
    let skipped = name === "" ? undefined : await this.#reasonToSkip(path, name, version, same, isListed);
    let children = NO_CHILDREN;
    if (!skipped) {
      const names = isListed ? [...same.children.keys()] : namesIn(path);
      if (names) children = await this.#children(path, names, known?.children ?? NO_CHILDREN);
      else skipped = "unlisted";
    }
    const stamp = skipped ? 0 : this.#stampOf(stats);
    const isUnchanged =
      same?.children === children && same.stamp === stamp && same.mode === version.mode && same.skipped === skipped;
    return isUnchanged ? same : { ...version, skipped, stamp, children };
  }

  /** Returns `old` itself where nothing has changed. */
  async #children(
    folder: string,
    names: readonly string[],
    old: ReadonlyMap<string, SnapshotNode>,
  ): Promise<ReadonlyMap<string, SnapshotNode>> {
    this.#entries += names.length;
    if (this.#entries > this.#limits.entries)
      throw new TooManyEntries(`the workspace has over ${this.#limits.entries.toLocaleString("en")} files`);
    const children = new Map<string, SnapshotNode>();
    const start = folder.endsWith(sep) ? folder : folder + sep;
    let changed = false;
    for (const name of names) {
      const path = start + name;
      const known = old.get(name);
      const stats = known || !this.source.state.includes(path) ? statsOf(path) : undefined;
      const node = stats?.isDirectory() ? await this.#folder(path, name, stats, known) : this.#leaf(path, stats, known);
      if (node) children.set(name, node);
      changed ||= node !== known;
    }
    return changed || children.size !== old.size ? children : old;
  }

  #leaf(path: string, stats: Stats | undefined, old: SnapshotNode | undefined): SnapshotNode | undefined {
    if (stats && old?.kind === "file" && old.ino === stats.ino && old.size === stats.size) {
      const isUnchanged = old.hash ? old.stamp === stats.ctimeMs : old.mode === modeOf(stats);
      if (isUnchanged && old.mtime === stats.mtimeMs) return old;
    }
    const version = versionOf(path, stats);
    if (version?.kind === "link") return old && sameContent(old, version) ? old : version;
    if (!stats || version?.kind !== "file") return undefined;
    const file = { ...version, stamp: this.#stampOf(stats), hash: undefined };
    if (file.size <= MAX_FILE_BYTES) this.#unsaved.push({ path, file });
    return file;
  }

  #stampOf({ ctimeMs }: Stats): number {
    return this.#startedAt - ctimeMs > (ctimeMs % 1000 === 0 ? COARSE_TICK_MS : FINE_TICK_MS) ? ctimeMs : 0;
  }

  async #reasonToSkip(
    path: string,
    name: string,
    version: FolderVersion,
    same: FolderNode | undefined,
    isListed: boolean,
  ): Promise<Skipped | undefined> {
    if (this.skipLarge && (await this.skipLarge(`${path}/`)) && hasMoreThan(path, this.#limits.entriesOfIgnoredFolder))
      return reasonByContent(path, name) ?? "unlisted";
    if (same?.skipped === "unlisted" && same.mode === version.mode) return same.skipped;
    if (this.keepKinds && same) return same.skipped;
    if (this.keepKinds) return this.#skippedWhenMoved(version) ?? reasonByContent(path, name);
    const isPlain = isListed && !isSkippedName(name) && !CACHE_MARKS.some((mark) => same?.children.has(mark));
    return isPlain ? undefined : reasonByContent(path, name);
  }

  #skippedWhenMoved(version: FolderVersion): Skipped | undefined {
    const before = !this.#skippedBefore && this.previous ? [...skippedFolders(this.previous, "")] : [];
    this.#skippedBefore ??= new Map(before.map(([, folder]) => [identityOf(folder), folder.skipped]));
    return this.#skippedBefore.get(identityOf(version));
  }

  /** Where not all fit, the files that git doesn't ignore come first. */
  async #saveSmallestFirst(): Promise<void> {
    let { savedFiles, savedBytes } = this.#limits;
    const bySize = this.#unsaved.sort((a, b) => a.file.size - b.file.size);
    const allFit = bySize.length <= savedFiles && bySize.reduce((sum, { file }) => sum + file.size, 0) <= savedBytes;
    const isIgnored = allFit ? undefined : ignoreTest(this.source.root);
    const [first, last]: [typeof bySize, typeof bySize] = [[], []];
    for (const each of bySize) (isIgnored && (await isIgnored(each.path)) ? last : first).push(each);
    for (const { path, file } of [...first, ...last]) {
      if (savedFiles === 0 || file.size > savedBytes) continue;
      await this.#pace();
      file.hash = this.source.objects.save(path, file);
      savedFiles--;
      savedBytes -= file.size;
    }
  }
}

function isSkippedName(name: string): boolean {
  return name === ".git" || CACHE_NAMES.has(name);
}

function reasonByContent(path: string, name: string): Skipped | undefined {
  if (name === ".git") return "repository";
  return CACHE_NAMES.has(name) || CACHE_MARKS.some((mark) => existsSync(osPath(path + sep + mark)))
    ? "cache"
    : undefined;
}

/** Undefined for a folder that can't be listed, or whose entries can't be reached. */
function namesIn(path: string): string[] | undefined {
  try {
    return readdirSync(osPath(`${path}${sep}.`), "buffer").map(nameOfBytes);
  } catch {
    return undefined;
  }
}

function hasMoreThan(folder: string, limit: number): boolean {
  const paths = [folder];
  for (const path of paths) {
    for (const name of (statsOf(path)?.isDirectory() && namesIn(path)) || []) paths.push(path + sep + name);
    if (paths.length - 1 > limit) return true;
  }
  return false;
}
