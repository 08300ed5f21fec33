import type { Entry } from "../core/transcript.js";
import { History } from "./history.js";
import type { LogWriter } from "./log-writer.js";
import type { Progress } from "./progress.js";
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

  /** Empty once a turn has finished. */
  get progress(): readonly Progress[] {
    return this.history.progress;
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
    if (this.progress.length > 0) this.append({ type: "progress", restart: true, progress: [...this.progress] });
  }

  clearProgress(): void {
    if (this.progress.length > 0) this.append({ type: "progress", restart: true, progress: [] });
  }

  /** The files of a trial that a turn stopped in have been taken back, so the conversation forgets it too. Returns whether there was one. */
  leaveTrial(): boolean {
    const { inTrial } = this.history;
    if (inTrial) this.append({ type: "attempt", rewind: true });
    return inTrial;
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
