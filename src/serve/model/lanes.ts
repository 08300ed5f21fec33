import { EventEmitter, once } from "node:events";
import { Mutex } from "async-mutex";
import { messageOf } from "../../core/errors.js";
import { takeTurn } from "../../engines/turns.js";
import type { Model } from "../../models/model.js";

/** What a lane is chosen by. */
export interface Visit {
  /** One for each start of the history. */
  readonly keys: readonly string[];
  /** The key that every later request of this conversation will have. */
  readonly anchor: string;
  readonly tokens: number;
  /** Whether its history holds an answer, which that of a side request rarely does. */
  readonly isFollowUp: boolean;
  /** The least context that will do. */
  readonly contextSize: number;
  /** Whether reading the history again would take longer than waiting for the lane that holds it. */
  readonly waitsForOwn: boolean;
}

interface Lane {
  readonly model: Model;
  anchor?: string;
  /** What it would cost to lose its cache, on top of what a follow-up last displaced. So idle ones give way in the end. */
  worth: number;
  /** Of the request that is using it. */
  user?: AbortSignal;
}

/** The model and its forks, each with a cache. A conversation returns to its own, and a new one costs the others least. */
export class Lanes {
  readonly #lanes: Lane[];
  readonly #line = new Mutex();
  readonly #changes = new EventEmitter().setMaxListeners(0);
  #lastLost = 0;

  constructor(
    private readonly model: Model,
    private limit: number,
    private readonly warn: (message: string) => void,
  ) {
    this.#lanes = [{ model, worth: 0 }];
  }

  /** How many run at once. The latest fork knows best, since memory decides when it is opened. */
  get capacity(): number {
    return Math.min(this.limit, this.#lanes.at(-1)?.model.info.parallel ?? 1);
  }

  async run<Result>(visit: Visit, signal: AbortSignal, work: (model: Model) => Promise<Result>): Promise<Result> {
    while (this.#shouldWaitForOwn(visit)) await once(this.#changes, "freed", { signal });
    const leaveLine = await takeTurn(this.#line, signal);
    const lane = await this.#take(visit, signal).finally(leaveLine);
    try {
      return await work(lane.model);
    } finally {
      lane.user = undefined;
      this.#changes.emit("freed");
    }
  }

  async close(): Promise<void> {
    await Promise.all(this.#lanes.splice(1).map(({ model }) => model.dispose()));
  }

  #shouldWaitForOwn(visit: Visit): boolean {
    const own = this.#own(visit);
    return (
      own.length > 0 && own.every(({ user }) => user) && own.some(({ user }) => visit.waitsForOwn || user?.aborted)
    );
  }

  async #take(visit: Visit, signal: AbortSignal): Promise<Lane> {
    for (;;) {
      const hasRoom = this.#lanes.filter(({ user }) => user).length < this.capacity;
      const free = this.#fitting(visit).filter(({ user }) => !user);
      const own = this.#own(visit).find(({ user }) => !user) ?? free.find(({ anchor }) => anchor === undefined);
      if (hasRoom && !own && this.#lanes.length < this.capacity) {
        await this.#open(signal);
        continue;
      }
      const lane = own ?? free.sort((a, b) => a.worth - b.worth)[0];
      if (hasRoom && lane) {
        if (!own && visit.isFollowUp) this.#lastLost = Math.max(this.#lastLost, lane.worth);
        return Object.assign(lane, { anchor: visit.anchor, worth: this.#lastLost + visit.tokens, user: signal });
      }
      await once(this.#changes, "freed", { signal });
    }
  }

  async #open(signal: AbortSignal): Promise<void> {
    try {
      this.#lanes.push({ model: await this.model.fork(signal), worth: 0 });
    } catch (error) {
      signal.throwIfAborted();
      this.limit = this.#lanes.length;
      this.warn(`No further conversation gets a cache of its own. ${messageOf(error)}`);
    }
  }

  #fitting({ contextSize }: Visit): Lane[] {
    return this.#lanes.filter(({ model }) => model.info.contextSize >= contextSize);
  }

  /** Those that hold most of the history come first. */
  #own(visit: Visit): Lane[] {
    const held = ({ anchor = "" }: Lane): number => visit.keys.indexOf(anchor);
    return this.#fitting(visit)
      .filter((lane) => held(lane) >= 0)
      .sort((a, b) => held(b) - held(a));
  }
}
