import { type ChildProcess, fork } from "node:child_process";
import { once } from "node:events";
import type { Readable } from "node:stream";
import type { CurbEvent } from "../../core/events.js";
import type { Order, Outcome, Report } from "../worker/protocol.js";
import { cellEnvironment } from "./environment.js";
import { WorkerFolder } from "./worker-folder.js";

const ENTRY = new URL("../worker/main.js", import.meta.url);
/** Time for a worker to end a cell, or itself, before it is killed. */
const GRACE_MS = 15_000;
const LOG_CHARS = 1000;

type Listener = (event: CurbEvent, atMs: number) => void;

/** A process that keeps a model loaded from cell to cell. If native code brings it down, the next cell gets another. */
export class Worker {
  readonly #folder = new WorkerFolder();
  readonly folder = this.#folder.path;
  #child: ChildProcess | undefined;
  #log = "";

  async run(order: Order, signal: AbortSignal, onEvent: Listener): Promise<Outcome> {
    signal.throwIfAborted();
    const child = this.#running() ?? this.#start();
    const over = new AbortController();
    let began: { readonly at: number; readonly backend?: string } | undefined;
    let deadline: NodeJS.Timeout | undefined;
    this.#log = "";

    const reported = new Promise<Outcome>((resolve) => {
      child.on("message", (report: Report) => {
        if (report.type === "event") return onEvent(report.event, report.atMs);
        if (report.type === "not_started") return resolve(report);
        if (report.type === "ended") return resolve({ ...report, backend: began?.backend });
        began = { at: performance.now(), backend: report.backend };
        deadline = setTimeout(() => child.kill("SIGKILL"), order.timeoutMs + GRACE_MS);
      });
    });
    const died = once(child, "close", { signal: AbortSignal.any([signal, over.signal]) }).then(
      ([code, killedBy]): Outcome => {
        const error = `The model's process ended (${killedBy ?? `exit code ${code}`}). ${this.#log}`.trim();
        if (!began) return { type: "not_started", error };
        const wallMs = Math.min(performance.now() - began.at, order.timeoutMs);
        return {
          type: "ended",
          ending: wallMs < order.timeoutMs ? "crash" : "timeout",
          wallMs,
          error,
          backend: began.backend,
        };
      },
    );
    // A failure to send shows as the worker's end.
    child.send(order, () => {});
    try {
      return await Promise.race([reported, died]);
    } finally {
      over.abort();
      clearTimeout(deadline);
      child.removeAllListeners("message");
      if (signal.aborted) await this.stop();
    }
  }

  async stop(): Promise<void> {
    const child = this.#running();
    if (child) {
      const deadline = setTimeout(() => child.kill("SIGKILL"), GRACE_MS);
      if (child.connected) child.disconnect();
      await once(child, "exit");
      clearTimeout(deadline);
    }
    await this.#folder.remove();
  }

  #running(): ChildProcess | undefined {
    return this.#child?.exitCode === null && this.#child.signalCode === null ? this.#child : undefined;
  }

  #start(): ChildProcess {
    // Detached, so that Ctrl-C reaches the bench alone and is never taken for a crash.
    this.#child = fork(ENTRY, [this.folder], {
      cwd: this.folder,
      env: cellEnvironment(),
      detached: true,
      stdio: ["ignore", "ignore", "pipe", "ipc"],
    });
    (this.#child.stderr as Readable).setEncoding("utf8").on("data", (text: string) => {
      this.#log = (this.#log + text).slice(-LOG_CHARS);
    });
    return this.#child;
  }
}
