import { appendFileSync, readFileSync } from "node:fs";
import { basename } from "node:path";
import { CurbError } from "../../core/errors.js";
import { parseJson } from "../../core/json.js";
import type { Change } from "../snapshots/version.js";

const CHECKPOINT_FORMAT = 2;

/** `unknown` is for changes that the user may have made: during a check, beside a job, or after a crash. */
export type Author = "tool" | "command" | "restore" | "unknown";

export interface LoggedChange extends Change {
  readonly by: Author;
}

export interface CheckpointHeader {
  readonly version: number;
  /** When the turn began. */
  readonly at: number;
  /** The id of the session that it belongs to. */
  readonly session?: string;
  /** The repository's commit at that time. */
  readonly commit?: string;
}

/** What is known of a turn besides its changes. Null takes a fact back. */
export interface Facts {
  /** The snapshot from before a command whose end has not been seen. */
  pending?: string | null;
  /** The mark that the files return to if curb dies, since they hold something that is only being tried. */
  fallback?: number | null;
  ranCommands?: boolean;
  committed?: boolean;
  /** Why some of what its commands did is not covered. */
  gap?: string;
  /** The mark at which an undo began, which a redo returns to. */
  undoneFrom?: number | null;
  undoneAt?: number | null;
}

interface Entry extends Facts {
  readonly by?: Author;
  readonly changes?: readonly Change[];
}

/**
 * One turn's changes to files, in order, in a file that only grows. A mark is a count of changes, and stands for the
 * files as the turn had left them then. curb logs its own writes before it makes them.
 */
export class Checkpoint {
  readonly changes: LoggedChange[] = [];
  readonly facts: Facts = {};

  private constructor(
    readonly path: string,
    readonly header: CheckpointHeader,
    /** What must be written before the next entry. */
    private lead: string,
  ) {}

  /** Its file is made with its first entry. */
  static create(path: string, header: Omit<CheckpointHeader, "version">): Checkpoint {
    const whole = { version: CHECKPOINT_FORMAT, ...header };
    return new Checkpoint(path, whole, JSON.stringify(whole));
  }

  /** Undefined for a file that a crash cut short before its first entry. */
  static read(path: string): Checkpoint | undefined {
    const [header, ...entries] = new TextDecoder().decode(readFileSync(path)).split("\n").map(parseJson);
    if (!header) return undefined;
    if ((header as CheckpointHeader).version !== CHECKPOINT_FORMAT)
      throw new CurbError(`${path} has another format: upgrade curb, or remove its folder to start afresh`);
    const checkpoint = new Checkpoint(path, header as CheckpointHeader, "");
    // A torn entry told of something that was not yet done.
    for (const entry of entries) if (entry) checkpoint.#apply(entry as Entry);
    return checkpoint;
  }

  get id(): string {
    return basename(this.path, ".ndjson");
  }

  get mark(): number {
    return this.changes.length;
  }

  /** The name under which this turn writes a file before it takes the real one. */
  get temporaryName(): string {
    return `.curb-${this.id}.tmp`;
  }

  /** Each entry starts with its line break, so a torn one never runs into the next. */
  append(entry: Entry): void {
    const flush = entry.by === "tool" || entry.by === "restore";
    appendFileSync(this.path, `${this.lead}\n${JSON.stringify(entry)}`, { mode: 0o600, flush });
    this.lead = "";
    this.#apply(entry);
  }

  #apply({ by = "unknown", changes = [], ...facts }: Entry): void {
    for (const change of changes) this.changes.push({ ...change, by });
    Object.assign(this.facts, facts);
  }
}
