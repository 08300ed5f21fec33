import type { Entry } from "../core/transcript.js";
import { History } from "./history.js";
import type { LogWriter } from "./log-writer.js";
import type { SessionRecord } from "./records.js";

/** What the loop writes to: a history, kept in a log where there is one. */
export class Journal {
  constructor(
    private readonly log?: LogWriter,
    private readonly history: History = new History(),
  ) {}

  get entries(): readonly Entry[] {
    return this.history.entries;
  }

  /** What the user has typed for the next step. */
  get queued(): readonly string[] {
    return this.history.queued;
  }

  get memo(): unknown {
    return this.history.memo;
  }

  get canRewind(): boolean {
    return this.history.canRewind;
  }

  /** Returns at once; the write is queued. */
  append(record: SessionRecord): void {
    this.history.apply(record);
    this.log?.append(record);
    // A rewritten log starts at its last compaction.
    if (record.type !== "compaction") return;
    if (this.queued.length > 0) this.append({ type: "queued", texts: this.queued });
    if (this.memo !== null) this.append({ type: "memo", memo: this.memo });
  }

  /** Waits until all that was appended would survive the end of this process. Throws if it could not be written. */
  async written(): Promise<void> {
    await this.log?.written();
  }

  /** Waits until it would survive a power cut too. */
  async synced(): Promise<void> {
    await this.log?.synced();
  }
}
