import type { RunningCommand } from "./running-command.js";

export interface JobInfo {
  /** From 1, in the order started. */
  readonly id: number;
  readonly command: string;
}

export interface Job extends JobInfo {
  readonly process: RunningCommand;
}

/** The commands that one agent and its subagents have left running in the background. */
export class Jobs {
  readonly #jobs: Job[] = [];
  #closed = false;

  get all(): readonly Job[] {
    return this.#jobs;
  }

  get running(): JobInfo[] {
    return this.#jobs.filter(({ process }) => !process.ending).map(({ id, command }) => ({ id, command }));
  }

  add(command: string, process: RunningCommand): Job {
    const job = { id: this.#jobs.length + 1, command, process };
    this.#jobs.push(job);
    if (this.#closed) void process.stop("stopped");
    return job;
  }

  /** Stops every job, and any that is added later. */
  async close(): Promise<void> {
    this.#closed = true;
    await Promise.all(this.#jobs.map(({ process }) => process.stop("stopped")));
  }
}
