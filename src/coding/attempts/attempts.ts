import type { SupervisedTurn } from "../../agent/supervisor.js";
import { displayPath } from "../../workspace/files/paths.js";
import type { Check } from "../checks/check.js";
import { compareFailures } from "../checks/failure.js";
import { leftAlone, olderAttemptKept } from "../wording.js";
import type { FileVersions } from "./file-versions.js";
import type { Memo } from "./memo.js";

/** The tries at making a check pass: when one is taken back, and which one's files stay. */
export class Attempts {
  #isMarked = false;

  constructor(
    private readonly limit: number,
    private readonly turn: SupervisedTurn,
    private readonly memo: Memo,
    private readonly files: FileVersions,
    private readonly workspace: string,
  ) {}

  get number(): number {
    return Math.max(1, this.memo.state.attempt);
  }

  get hasMore(): boolean {
    return this.number < this.limit;
  }

  /** For a check's first failure. Where it passed before, the place to return to is still that one. */
  async begin(failure: string): Promise<void> {
    if (this.#isMarked) this.#announce(1);
    else await this.mark(failure);
  }

  /** Makes the present files and transcript the place to return to. `failure` is what the check says of them, if it fails. */
  async mark(failure: string | undefined, rewind: boolean = false): Promise<void> {
    const { state } = this.memo;
    if (failure !== undefined && state.attempt === 0) this.#announce(1);
    this.turn.context.journal.append({ type: "attempt", attempt: this.number, rewind });
    this.files.rebase();
    this.#isMarked = true;
    Object.assign(state, {
      baseline: failure,
      hasEffects: false,
      moving: undefined,
      best: rewind ? state.best : undefined,
    });
    await this.memo.save();
  }

  /** One bug can hide another, so an attempt that mended some failures and added none is kept, and goes on. */
  madeProgress(failure: string): boolean {
    const { baseline } = this.memo.state;
    const { mended = 0, added = 0 } = baseline === undefined ? {} : compareFailures(baseline, failure, this.workspace);
    return mended > 0 && added === 0;
  }

  /** Starts the next attempt, from where this one started if that can be had back. Returns whether it could. */
  async next(check: Check, failure: string): Promise<boolean> {
    const { state } = this.memo;
    if (state.hasEffects || !this.turn.context.journal.canRewind) {
      this.#announce(this.number + 1);
      this.turn.startAfresh();
      await this.mark(failure);
      return false;
    }
    const harm = this.#harmOf(failure);
    if (harm < (state.best?.harm ?? Infinity)) state.best = { harm, files: this.files.at("now") };
    await this.#move({ files: this.files.at("base"), retries: true }, check);
    return true;
  }

  /** When no attempt has passed, leaves the files of the best. */
  async settle(check: Check, failure: string): Promise<void> {
    const { best, hasEffects } = this.memo.state;
    if (!best || hasEffects || best.harm >= this.#harmOf(failure)) return;
    await this.#move({ files: best.files, retries: false }, check);
  }

  /** Goes on after a restart, in the middle of a rollback too. */
  async resume(check: Check): Promise<void> {
    const { moving, attempt } = this.memo.state;
    if (moving) await this.#move(moving, check);
    else if (attempt > 0) this.#announce(attempt);
  }

  async #move(moving: NonNullable<Memo["state"]["moving"]>, check: Check): Promise<void> {
    const { state } = this.memo;
    const { journal, toolbox } = this.turn.context;
    state.moving = moving;
    await this.memo.save();
    const left = (await this.files.moveTo(moving.files)).map((path) => displayPath(this.workspace, path));
    toolbox.forget();
    toolbox.noteOutsideChange();
    check.outdate(left.length > 0 ? "anything" : "files");
    if (moving.retries) {
      this.#announce(this.number + 1);
      this.turn.startAfresh();
      state.triedChange = false;
      await this.mark(state.baseline, true);
    } else {
      Object.assign(state, { moving: undefined, best: undefined });
      await this.memo.save();
    }
    const notices = [...(left.length > 0 ? [leftAlone(left)] : []), ...(moving.retries ? [] : [olderAttemptKept()])];
    for (const text of notices) journal.append({ type: "entry", entry: { role: "notice", text, passive: true } });
  }

  /** An attempt that changed nothing is the worst, since it leaves the user nothing to look at. */
  #harmOf(failure: string): number {
    const { baseline } = this.memo.state;
    if (JSON.stringify(this.files.at("now")) === JSON.stringify(this.files.at("base"))) return Infinity;
    const { mended = 0, added = 0 } = baseline === undefined ? {} : compareFailures(baseline, failure, this.workspace);
    return added - mended / (mended + 1);
  }

  #announce(attempt: number): void {
    this.memo.state.attempt = attempt;
    this.turn.context.sideEvents.push({ type: "attempt_started", attempt });
  }
}
