import type { ChildProcess } from "node:child_process";
import { EventEmitter } from "node:events";
import type { Socket } from "node:net";
import type { MaskStream, Secrets } from "../secrets/filter.js";
import { endWithProcess, stopGroup } from "./process-group.js";

/** A command that prints more than this is taken to be printing without end. */
export const MAX_PRINTED_CHARS = 32 * 1024 * 1024;

type Cause = "timeout" | "flood" | "interrupted" | "stopped";
export type Ending = { readonly type: "exited"; readonly code: number } | { readonly type: Cause | "killed" };

/** A command's processes, with output on descriptor 1 and the shell's reports on 3. They never keep curb alive. */
export class RunningCommand {
  /** Set once every process has ended, or is being stopped. */
  ending: Ending | undefined;
  /** The command line's own exit code, which comes before its background processes end. */
  returnCode: number | undefined;
  /** The exit code of the last background process. */
  backgroundCode: number | undefined;
  moved = false;
  /** Whether the line itself has put something in the background. */
  hasJobs = false;
  readonly #masking: MaskStream;
  readonly #group: number;
  readonly #streams: readonly Socket[];
  readonly #events = new EventEmitter<{ output: [string]; change: [] }>().setMaxListeners(0);
  #unread: string[] = [];
  #printedChars = 0;
  #exitCode: number | undefined;
  #stopping: Promise<void> | undefined;

  constructor(
    child: ChildProcess,
    private readonly secrets: Secrets,
  ) {
    const [printed, reports] = [child.stdio[1] as Socket, child.stdio[3] as Socket];
    this.#masking = secrets.stream();
    this.#group = child.pid as number;
    this.#streams = [printed, reports];
    endWithProcess(this.#group);
    printed.setEncoding("utf8").on("data", (chunk: string) => this.#print(chunk));
    reports.setEncoding("utf8").on("data", (lines: string) => this.#report(lines));
    child.once("close", () => {
      this.ending ??= this.#exitCode === undefined ? { type: "killed" } : { type: "exited", code: this.#exitCode };
      this.#events.emit("change");
    });
    for (const handle of [child, printed, reports]) handle.unref();
  }

  /** What it has printed since this was last called, with secrets masked. */
  takeOutput(): string {
    const output = this.#unread.join("");
    this.#unread = [];
    // The command may have made the secret file that it prints.
    this.secrets.refresh(true);
    return this.#masking.push(output) + (this.ending ? this.#masking.end() : "");
  }

  /** False when the time ran out or the signal came first. Either way the command goes on. */
  waitFor(
    moment: "return" | "end",
    timeoutMs: number,
    signal: AbortSignal,
    onOutput: (text: string) => void = () => {},
  ): Promise<boolean> {
    const reached = (): boolean => this.ending !== undefined || (moment === "return" && this.returnCode !== undefined);
    return new Promise((resolve) => {
      const finish = (): void => {
        clearTimeout(timer);
        signal.removeEventListener("abort", finish);
        this.#events.off("output", onOutput).off("change", check);
        resolve(reached());
      };
      const check = (): void => {
        if (reached() || signal.aborted) finish();
      };
      // On a busy machine a timer can fire with the command's last words still unread, so those get their turn.
      const timer = setTimeout(() => setImmediate(finish), timeoutMs);
      signal.addEventListener("abort", finish);
      this.#events.on("output", onOutput).on("change", check);
      check();
    });
  }

  async stop(cause: Cause): Promise<void> {
    if (this.ending) return this.#stopping;
    this.ending = { type: cause };
    this.#stopping = stopGroup(this.#group).then(() => {
      for (const stream of this.#streams) stream.destroy();
    });
    this.#events.emit("change");
    return this.#stopping;
  }

  #print(chunk: string): void {
    if (this.#printedChars > MAX_PRINTED_CHARS) return;
    this.#unread.push(chunk);
    this.#printedChars += chunk.length;
    this.#events.emit("output", chunk);
    if (this.#printedChars > MAX_PRINTED_CHARS) void this.stop("flood");
  }

  #report(lines: string): void {
    for (const [, kind, code] of lines.matchAll(/^(returned|exited|waiting|waited|moved) ?(\d*)$/gm)) {
      if (kind === "moved") this.moved = true;
      else if (kind === "waiting") this.hasJobs = true;
      else if (kind === "waited") this.backgroundCode = Number(code);
      else this.returnCode ??= Number(code);
      if (kind === "exited") this.#exitCode = Number(code);
    }
    this.#events.emit("change");
  }
}
