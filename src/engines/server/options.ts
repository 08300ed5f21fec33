import type { NoticeEvent } from "../../core/progress.js";

export interface ServerOptions {
  readonly url: string;
  readonly apiKey?: string;
  /** Which of a router's models to use. A plain server has only one. */
  readonly model?: string;
  readonly contextSize?: number;
  /** Lets the engine run beside its forks, each as a conversation of its own, on all of the slots. */
  readonly peers?: boolean;
  /** Cancels the opening only. */
  readonly signal?: AbortSignal;
  readonly emit: (event: NoticeEvent) => void;
}
