import { REPLY_TOOL, type ToolCall, type ToolResult } from "../core/calls.js";
import type { Entry } from "../core/transcript.js";
import type { Progress } from "./progress.js";
import type { SessionRecord } from "./records.js";

export const OUTCOME_UNKNOWN = "Interrupted: outcome unknown. Check whether it took effect before you run it again.";

/** The conversation that a run of records adds up to, the same when it is lived and when it is loaded. */
export class History {
  queued: readonly string[] = [];
  progress: Progress[] = [];
  /** Whether the running attempt is a trial. */
  inTrial = false;
  #closed: Entry[] = [];
  /** How many entries came before the running attempt. */
  #mark: number | undefined;
  /** The latest step's calls, and by their position what is known of them. */
  #calls: readonly ToolCall[] = [];
  #results: ToolResult[] = [];

  get entries(): readonly Entry[] {
    return [...this.#closed, ...this.#openResults()];
  }

  /** A compaction takes away the place to return to. */
  get canRewind(): boolean {
    return this.#mark !== undefined;
  }

  apply(record: SessionRecord): void {
    if (record.type === "started") return;
    if (record.type === "queued") {
      this.queued = record.texts;
      return;
    }
    if (record.type === "progress") {
      if (record.restart) this.progress = [];
      this.progress.push(...record.progress);
      return;
    }
    if (record.type === "result") {
      // A position that is taken means that the record of this result's own step is damaged.
      if (this.#results[record.call]) this.#close();
      this.#results[record.call] = record.result;
      return;
    }
    this.#close();
    if (record.type === "compaction") {
      this.#closed = [...record.entries];
      this.#mark = undefined;
    } else if (record.type === "attempt") {
      // What the user has said since stays.
      const kept = record.rewind ? (this.#mark ?? Infinity) : Infinity;
      this.#closed = this.#closed.filter(({ role }, index) => index < kept || role === "user");
      this.#mark = this.#closed.length;
      this.inTrial = record.trial ?? false;
    } else {
      this.#closed.push(record.entry);
      if (record.entry.role === "assistant") this.#calls = record.entry.calls;
    }
  }

  #close(): void {
    this.#closed.push(...this.#openResults());
    this.#calls = [];
    this.#results = [];
  }

  /** A model pairs calls and results by position, so every call gets one, unless the step was the turn's reply. */
  #openResults(): Entry[] {
    if (this.#results.length === 0 && this.#calls.every(({ name }) => name === REPLY_TOOL)) return [];
    const own = this.#calls.map(
      ({ name }, call) => this.#results[call] ?? { tool: name, ok: false, output: OUTCOME_UNKNOWN },
    );
    return [{ role: "results", results: [...own, ...this.#results.slice(own.length).filter(Boolean)] }];
  }
}
