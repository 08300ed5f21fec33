/** Where a piece of work happens. A tool's context is one. */
export interface Place {
  /** Absolute, with links resolved. */
  readonly workspace: string;
  readonly signal: AbortSignal;
  /** The environment for child processes, without secrets. */
  readonly env: NodeJS.ProcessEnv;
  /** When the last call that may have changed files ended, by `performance.now()`. */
  readonly lastChangeAt: number;
}
