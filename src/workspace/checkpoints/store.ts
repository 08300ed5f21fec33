import { randomUUID } from "node:crypto";
import { existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { mkdir, readdir, rm, stat, writeFile } from "node:fs/promises";
import { join } from "node:path";
import lockfile from "proper-lockfile";
import { CurbError } from "../../core/errors.js";
import { digestOf } from "../../core/text.js";
import { processIdentity, runningProcess } from "../process/identity.js";
import { Objects } from "../snapshots/objects.js";
import { SNAPSHOT_LIMITS, type SnapshotLimits, takeSnapshot } from "../snapshots/take-snapshot.js";
import { loadTree, objectsOf, type Snapshot, storeTree } from "../snapshots/tree.js";
import { Checkpoint, type CheckpointHeader } from "./checkpoint.js";
import { causeOf } from "./errors.js";
import { netChanges } from "./trails.js";

const KEPT_TURNS = 20;
const DAY_MS = 24 * 3600 * 1000;
const KEPT_MS = 30 * DAY_MS;
const LOCK = { stale: 5000, retries: { retries: 300, minTimeout: 200, maxTimeout: 200 }, onCompromised: () => {} };

export interface StorePlace {
  /** The workspace, with links resolved. */
  readonly root: string;
  /** Holds a folder for each workspace. */
  readonly stores: string;
  /** curb's own files and folders, which a snapshot leaves out. */
  readonly state: readonly string[];
  readonly limits?: SnapshotLimits;
}

/** A workspace's saved contents and checkpoints, which every curb process there shares. */
export class Store {
  readonly folder: string;
  readonly objects: Objects;
  /** The latest snapshot, which spares the next one reading what has not changed. */
  #latest: { readonly hash: string; readonly snapshot: Snapshot } | undefined;

  constructor(readonly place: StorePlace) {
    this.folder = join(place.stores, digestOf(place.root).slice(0, 32));
    this.objects = new Objects(join(this.folder, "objects"));
  }

  get exists(): boolean {
    return existsSync(this.folder);
  }

  /** Runs `work` while no other process begins a turn, restores files or sweeps here. */
  async locked<Result>(work: () => Promise<Result>): Promise<Result> {
    let unlock: (() => Promise<void>) | undefined;
    try {
      for (const name of ["turns", "running"]) await mkdir(join(this.folder, name), { recursive: true, mode: 0o700 });
      unlock = await lockfile.lock(this.folder, { ...LOCK, lockfilePath: join(this.folder, "lock") });
      // Another process may have swept away what this one's latest snapshot refers to.
      if (this.#latest?.hash !== this.#latestHash()) this.#latest = undefined;
      return await work();
    } catch (error) {
      if (error instanceof CurbError) throw error;
      throw new CurbError(`The checkpoints in ${this.folder} can't be used: ${causeOf(error)}.`, { cause: error });
    } finally {
      await unlock?.().catch(() => {});
    }
  }

  /** Saves the files as they are. `keepKinds` is for a snapshot that is compared with the one before. */
  async snapshot(keepKinds: boolean = false): Promise<{ readonly hash: string; readonly snapshot: Snapshot }> {
    const previous = this.#latest?.snapshot ?? this.#storedLatest();
    const snapshot = await takeSnapshot({ ...this.place, objects: this.objects }, previous, keepKinds);
    const hash = storeTree(snapshot, this.objects);
    if (hash !== this.#latest?.hash) writeFileSync(join(this.folder, "latest"), hash);
    this.#latest = { hash, snapshot };
    return this.#latest;
  }

  create(header: Omit<CheckpointHeader, "version">, id: string = randomUUID()): Checkpoint {
    return Checkpoint.create(this.#pathOf(id), header);
  }

  find(id: string): Checkpoint | undefined {
    return /^[\w-]+$/.test(id) && existsSync(this.#pathOf(id)) ? Checkpoint.read(this.#pathOf(id)) : undefined;
  }

  /** Oldest first. */
  checkpoints(): Checkpoint[] {
    return this.#allCheckpoints().filter(({ header }) => Date.now() - header.at < KEPT_MS);
  }

  /** The turns that have not ended, by id, each with its process unless that has died. */
  unfinished(): Map<string, number | undefined> {
    const names = readdirSync(join(this.folder, "running")).map((name) => name.split("."));
    return new Map(names.map(([id = "", identity = ""]) => [id, runningProcess(identity)]));
  }

  noteRunning({ id }: Checkpoint): void {
    writeFileSync(join(this.folder, "running", `${id}.${processIdentity(process.pid)}`), "");
  }

  noteEnded(id: string): void {
    const folder = join(this.folder, "running");
    for (const name of readdirSync(folder)) if (name.startsWith(`${id}.`)) rmSync(join(folder, name), { force: true });
  }

  /** Once a day, or after much has been saved, frees what only old turns need. The lock must be held. */
  async sweep(): Promise<void> {
    const marker = join(this.folder, "swept");
    const sweptAt = statSync(marker, { throwIfNoEntry: false })?.mtimeMs ?? 0;
    const isDue = Date.now() - sweptAt > DAY_MS || this.objects.addedBytes > 2 * SNAPSHOT_LIMITS.savedBytes;
    if (!isDue || this.unfinished().size > 0) return;
    const recent = this.checkpoints();
    const latest = recent.filter(({ changes }) => netChanges(changes).length > 0).slice(-KEPT_TURNS);
    // A session's older turns stay with its latest, since /diff shows them all.
    const sessions = new Set([...latest, ...recent.slice(-KEPT_TURNS)].map(({ id, header }) => header.session ?? id));
    const kept = new Map(
      recent.flatMap((each) => (sessions.has(each.header.session ?? each.id) ? [[each.id, each]] : [])),
    );
    for (const { id, path } of this.#allCheckpoints()) if (!kept.has(id)) await rm(path);

    const snapshot = this.#storedLatest();
    const needed = new Set(snapshot && objectsOf(snapshot));
    for (const { before, after } of [...kept.values()].flatMap(({ changes }) => changes)) {
      for (const version of [before, after]) if (version?.kind === "file" && version.hash) needed.add(version.hash);
    }
    await this.objects.keepOnly(needed);
    await writeFile(marker, "");
    await this.#removeIdleStores();
  }

  async #removeIdleStores(): Promise<void> {
    for (const name of await readdir(this.place.stores)) {
      const folder = join(this.place.stores, name);
      const { mtimeMs = Date.now() } = (await stat(folder).catch(() => undefined)) ?? {};
      if (folder !== this.folder && Date.now() - mtimeMs > KEPT_MS) await rm(folder, { recursive: true, force: true });
    }
  }

  #allCheckpoints(): Checkpoint[] {
    const folder = join(this.folder, "turns");
    return readdirSync(folder)
      .flatMap((name) => Checkpoint.read(join(folder, name)) ?? [])
      .sort((a, b) => a.header.at - b.header.at);
  }

  #pathOf(id: string): string {
    return join(this.folder, "turns", `${id}.ndjson`);
  }

  #latestHash(): string | undefined {
    const path = join(this.folder, "latest");
    return existsSync(path) ? readFileSync(path, "utf8") : undefined;
  }

  /** Without it, a snapshot only takes longer. */
  #storedLatest(): Snapshot | undefined {
    try {
      return loadTree(this.#latestHash() ?? "", this.objects);
    } catch {
      return undefined;
    }
  }
}
