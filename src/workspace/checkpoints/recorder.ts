import { randomUUID } from "node:crypto";
import { Mutex } from "async-mutex";
import { messageOf } from "../../core/errors.js";
import { formatBytes } from "../../core/text.js";
import { addChanges, type Checkpoint, type CheckpointPlace, Ledger } from "./ledger.js";
import { changesBetween, type Snapshot, takeSnapshot } from "./snapshot.js";
import type { Store } from "./store.js";
import { look, MAX_FILE_BYTES } from "./version.js";

/** Records what the work did. For work that never ran, it is not called. */
export type Done = () => Promise<void>;

/**
 * Records one agent's changes, a checkpoint a turn. It looks before and after each call, so what the user changes while
 * the model thinks is not taken for the turn's. A failure here is a warning, and never stops the work.
 */
export class Recorder {
  readonly #ledger: Ledger;
  readonly #queue = new Mutex();
  readonly #warned = new Set<string>();
  #turn: { readonly id: string; readonly at: number; recorded?: boolean } | undefined;
  /** Why the latest snapshot failed. The turn takes no more, since a failure can be slow. */
  #gap: string | undefined;
  #command: { end: Done } | undefined;
  readonly #written = new Set<string>();
  /** The paths that this turn's commands have changed. */
  readonly changedByCommands = new Set<string>();

  constructor(
    private readonly place: CheckpointPlace,
    private readonly warn: (message: string) => void,
    private readonly session?: string,
  ) {
    this.#ledger = new Ledger(place);
  }

  /** For a change to one file, wherever it is. `path` has its links resolved. */
  async beforeWrite(path: string): Promise<Done> {
    this.#begin();
    const before = await look(path);
    return async () => {
      const after = await look(path);
      if (before && before.version === after?.version) return;
      if (!before || !after)
        return this.#warnOnce(`Undo doesn't cover ${path}: it is over ${formatBytes(MAX_FILE_BYTES)}.`);
      await this.#update(async (turn, store) => {
        for (const { content } of [before, after]) if (content) await store.save(content);
        addChanges(turn, [{ path, before: before.version, after: after.version }]);
        this.#written.add(path);
      });
    };
  }

  /** For work that may change anything, and `target` even where a snapshot doesn't look. */
  async beforeCommand(target?: string): Promise<Done> {
    const command = { end: await this.#watch(target) };
    this.#command = command;
    return () => {
      this.#command = undefined;
      return command.end();
    };
  }

  /** Leaves out of the running command's record whatever changes during `wait`. */
  async paused<Result>(wait: () => Result | Promise<Result>): Promise<Result> {
    const command = this.#command;
    if (!command) return wait();
    const ended = command.end();
    command.end = () => ended;
    await ended;
    const result = await wait();
    if (this.#command === command) command.end = await this.#watch();
    return result;
  }

  async endTurn(): Promise<void> {
    this.#command = undefined;
    if (this.#turn?.recorded) {
      await this.#update(async (turn, _store, turns) => {
        turn.pending = undefined;
        if (!turn.gap && turn.changes.every(({ before, after }) => before === after))
          turns.splice(turns.indexOf(turn), 1);
      });
    }
    this.#turn = undefined;
    this.#gap = undefined;
    this.#written.clear();
    this.changedByCommands.clear();
  }

  /** Files that the turn has written are followed one by one, since a snapshot may leave them out. */
  async #watch(target?: string): Promise<Done> {
    this.#begin();
    const followed = new Set(target === undefined ? this.#written : [...this.#written, target]);
    const writes = await Promise.all([...followed].map((path) => this.beforeWrite(path)));
    await this.#update(async (turn, store) => {
      turn.pending = await this.#snapshot(turn, store);
    });
    return async () => {
      await this.#update(async (turn, store) => {
        const { pending } = turn;
        const now = pending && (await this.#snapshot(turn, store));
        const changes = pending && now ? await changesBetween(store, pending, now) : [];
        const others = changes.filter(({ path }) => !followed.has(path));
        addChanges(turn, others);
        for (const { path } of changes) this.changedByCommands.add(path);
        turn.pending = undefined;
      });
      for (const done of writes) await done();
    };
  }

  #begin(): void {
    this.#turn ??= { id: randomUUID(), at: Date.now() };
  }

  async #snapshot(turn: Checkpoint, store: Store): Promise<Snapshot | undefined> {
    try {
      if (this.#gap === undefined) return await takeSnapshot(store, this.place.state);
    } catch (error) {
      this.#gap = messageOf(error);
      this.#warnOnce(`Undo covers only the file tools here, not commands: ${this.#gap}.`);
    }
    turn.gap = this.#gap;
    return undefined;
  }

  async #update(work: (turn: Checkpoint, store: Store, turns: Checkpoint[]) => Promise<void>): Promise<void> {
    if (!this.#turn) return;
    const { id, at } = this.#turn;
    this.#turn.recorded = true;
    const update = (): Promise<void> =>
      this.#ledger.update((turns, store) => {
        const turn = turns.find((each) => each.id === id) ?? { id, at, session: this.session, changes: [] };
        if (!turns.includes(turn)) turns.push(turn);
        return work(turn, store, turns);
      });
    await this.#queue.runExclusive(update).catch((error: unknown) => {
      this.#warnOnce(`"curb undo" won't cover this turn: ${messageOf(error)}.`);
    });
  }

  #warnOnce(message: string): void {
    if (!this.#warned.has(message)) this.warn(message);
    this.#warned.add(message);
  }
}
