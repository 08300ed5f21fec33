import { UsageError } from "../../../core/errors.js";
import type { Screen } from "./screen.js";

/** After so long, the user may be looking elsewhere. */
const LONG_MS = 10_000;

interface Task {
  /** Completes "curb is …". */
  readonly label: string;
  readonly stop: AbortController;
  ended?: Promise<unknown>;
  askedAt?: number;
}

/** The one thing that curb does at a time, which Esc stops. */
export class Work {
  current?: Task;
  #closed = false;

  constructor(private readonly screen: Screen) {}

  async alone<Result>(label: string, run: (signal: AbortSignal) => Promise<Result>): Promise<Result> {
    if (this.#closed) throw new UsageError("Not sent, since curb is leaving.");
    if (this.current) throw new UsageError(`curb is ${this.current.label}: wait for it, or press Esc.`);
    const task: Task = { label, stop: new AbortController() };
    const startedAt = performance.now();
    this.current = task;
    const result = run(task.stop.signal).finally(() => {
      this.current = undefined;
      if (!task.stop.signal.aborted && performance.now() - startedAt >= LONG_MS) this.screen.ring();
      this.screen.redraw();
    });
    task.ended = result.catch(() => undefined);
    return result;
  }

  /** For work that throws when it is interrupted. `outcome` says where that leaves the user. */
  stoppable(label: string, outcome: string, run: (signal: AbortSignal) => Promise<void>): Promise<void> {
    return this.alone(label, (signal) =>
      run(signal).catch((error: unknown) =>
        signal.aborted ? this.screen.warn(`Interrupted: ${outcome}.`) : Promise.reject(error),
      ),
    );
  }

  /** Rings for a question, but only once for several in quick succession. */
  callForAnswer(): void {
    const { current } = this;
    if (!current) return;
    if (performance.now() - (current.askedAt ?? -Infinity) >= LONG_MS) this.screen.ring();
    current.askedAt = performance.now();
  }

  /** Returns whether anything was running. */
  interrupt(): boolean {
    this.current?.stop.abort();
    return this.current !== undefined;
  }

  async close(): Promise<void> {
    this.#closed = true;
    this.interrupt();
    await this.current?.ended;
  }
}
