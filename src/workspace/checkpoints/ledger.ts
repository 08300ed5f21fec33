import { existsSync } from "node:fs";
import { mkdir, readdir, readFile, rm, stat } from "node:fs/promises";
import { join } from "node:path";
import lockfile from "proper-lockfile";
import writeFileAtomic from "write-file-atomic";
import { CurbError, messageOf } from "../../core/errors.js";
import { digestOf } from "../../core/text.js";
import type { Snapshot } from "./snapshot.js";
import { Store } from "./store.js";
import { type Change, objectOf } from "./version.js";

const FORMAT = 1;
const FILE = "turns.json";
const KEPT_TURNS = 20;
const DAY_MS = 24 * 3600 * 1000;
const KEPT_MS = 30 * DAY_MS;
const LOCK = { stale: 5000, retries: { retries: 300, minTimeout: 200, maxTimeout: 200 }, onCompromised: () => {} };

/** What one turn changed. */
export interface Checkpoint {
  readonly id: string;
  /** When its first change began. */
  readonly at: number;
  /** The id of the session that it belongs to. */
  readonly session?: string;
  changes: readonly Change[];
  /** What that session changed in turns that are too old to undo. */
  earlier?: readonly Change[];
  /** The workspace before a command whose end was not seen. */
  pending?: Snapshot;
  /** Why some of what its commands did is not covered. */
  gap?: string;
  undoneAt?: number;
}

export interface CheckpointPlace {
  /** With links resolved. */
  readonly workspace: string;
  /** Holds a folder for each workspace. */
  readonly root: string;
  /** curb's own folders, which a snapshot leaves out. */
  readonly state: readonly string[];
}

interface Content {
  readonly version: number;
  readonly workspace: string;
  sweptAt: number;
  turns: Checkpoint[];
}

/** A workspace's checkpoints, oldest first, which every curb process there shares. */
export class Ledger {
  readonly #folder: string;

  constructor(readonly place: CheckpointPlace) {
    this.#folder = join(place.root, digestOf(place.workspace).slice(0, 32));
  }

  get exists(): boolean {
    return existsSync(join(this.#folder, FILE));
  }

  /** Runs `work` alone, and then saves what it did to the checkpoints. */
  async update<Result>(work: (turns: Checkpoint[], store: Store) => Promise<Result>): Promise<Result> {
    await mkdir(this.#folder, { recursive: true, mode: 0o700 });
    const unlock = await lockfile.lock(this.#folder, { ...LOCK, lockfilePath: join(this.#folder, "lock") });
    try {
      const store = new Store(this.place.workspace, this.#folder);
      await store.prepare();
      const content = await this.#read();
      content.turns = content.turns.filter(({ at }) => Date.now() - at < KEPT_MS);
      const result = await work(content.turns, store);
      while (content.turns.length > KEPT_TURNS) dropOldest(content.turns);
      const sweeps = Date.now() - content.sweptAt > DAY_MS;
      if (sweeps) content.sweptAt = Date.now();
      await writeFileAtomic(join(this.#folder, FILE), JSON.stringify(content));
      if (sweeps) await this.#sweep(content.turns, store);
      return result;
    } finally {
      await unlock().catch(() => {});
    }
  }

  async #read(): Promise<Content> {
    const path = join(this.#folder, FILE);
    if (!this.exists) {
      await this.#removeIdleWorkspaces();
      return { version: FORMAT, workspace: this.place.workspace, sweptAt: Date.now(), turns: [] };
    }
    try {
      const content: Content = JSON.parse(new TextDecoder().decode(await readFile(path)));
      if (content.version !== FORMAT || !Array.isArray(content.turns)) throw new Error("it has another format");
      return content;
    } catch (error) {
      throw new CurbError(
        `${path} can't be read (${messageOf(error)}). Upgrade curb, or remove its folder to start afresh`,
      );
    }
  }

  async #sweep(turns: readonly Checkpoint[], store: Store): Promise<void> {
    const versions = turns.flatMap(({ earlier = [], changes }) =>
      [...earlier, ...changes].flatMap(({ before, after }) => [before, after]),
    );
    const blobs = new Set(versions.filter((version) => version !== null).map(objectOf));
    const trees = turns.flatMap(({ pending }) => pending?.tree ?? []);
    await store.prune(blobs, trees);
    await this.#removeIdleWorkspaces();
  }

  async #removeIdleWorkspaces(): Promise<void> {
    for (const name of await readdir(this.place.root)) {
      const folder = join(this.place.root, name);
      const { mtimeMs = Date.now() } = (await stat(folder).catch(() => undefined)) ?? {};
      if (folder !== this.#folder && Date.now() - mtimeMs > KEPT_MS) await rm(folder, { recursive: true, force: true });
    }
  }
}

function dropOldest(turns: Checkpoint[]): void {
  const { session, earlier = [], changes } = turns.shift() as Checkpoint;
  const heir = session && turns.find((turn) => turn.session === session);
  if (heir) heir.earlier = mergeChanges([...earlier, ...changes]);
}

/** Where someone else changed a file between two of the turn's changes, there is no going back past their version. */
export function addChanges(turn: Checkpoint, changes: readonly Change[]): void {
  const found = new Map(changes.map(({ path, before }) => [path, before]));
  const unbroken = turn.changes.filter(({ path, after }) => !found.has(path) || found.get(path) === after);
  turn.changes = mergeChanges([...unbroken, ...changes]);
}

/** Each path keeps its earliest `before`. */
export function mergeChanges(changes: readonly Change[]): Change[] {
  const byPath = new Map<string, Change>();
  for (const change of changes)
    byPath.set(change.path, { ...(byPath.get(change.path) ?? change), after: change.after });
  return [...byPath.values()];
}
