import type { Entry } from "../core/transcript.js";
import type { Journal } from "../sessions/journal.js";
import type { Progress } from "../sessions/progress.js";
import type { Workspace } from "../workspace/workspace.js";

type Of<Kind extends Progress["kind"]> = Extract<Progress, { kind: Kind }>;

/** These say nothing of files, so they outlast a checkpoint that is gone or was undone. */
const WITHOUT_MARKS: readonly Progress["kind"][] = ["intent", "check", "attempt"];

/** A turn's progress, as the session's log has it. A resumed turn reads the same records that a running one does. */
export class TaskLog {
  private constructor(
    private readonly journal: Journal,
    readonly isResumed: boolean,
  ) {}

  static async open(journal: Journal, workspace: Workspace): Promise<TaskLog> {
    const log = new TaskLog(journal, journal.progress.length > 0);
    const before = log.latest("task");
    const checkpoint = await workspace.checkpointId(before?.checkpoint);
    if (before && before.checkpoint === checkpoint) return log;
    const earlierMessages = before?.earlierMessages ?? journal.entries.filter(({ role }) => role === "user").length - 1;
    const kept = journal.progress.filter(({ kind }) => WITHOUT_MARKS.includes(kind));
    journal.append({
      type: "progress",
      restart: true,
      progress: [{ kind: "task", earlierMessages, checkpoint }, ...kept],
    });
    return log;
  }

  /** How many of the user's messages came before this turn. */
  get earlierMessages(): number {
    return this.latest("task")?.earlierMessages ?? 0;
  }

  /** The conversation from this turn's message on. A compaction may have dropped earlier ones. */
  get entries(): readonly Entry[] {
    const { entries } = this.journal;
    const starts = entries.flatMap(({ role }, index) => (role === "user" ? index : []));
    return entries.slice(starts[Math.min(this.earlierMessages, starts.length - 1)]);
  }

  get text(): string {
    return this.entries.flatMap((entry) => (entry.role === "user" ? entry.text : [])).join("\n\n");
  }

  /** From 1. */
  get attempt(): number {
    return this.latest("attempt")?.attempt ?? 1;
  }

  all<Kind extends Progress["kind"]>(kind: Kind): Of<Kind>[] {
    return this.journal.progress.filter((each): each is Of<Kind> => each.kind === kind);
  }

  latest<Kind extends Progress["kind"]>(kind: Kind): Of<Kind> | undefined {
    return this.all(kind).at(-1);
  }

  /** Marks the place in the conversation that a rollback returns to, or with `rewind` returns to it first. */
  markConversation({ rewind = false, trial }: { rewind?: boolean; trial?: boolean } = {}): void {
    this.journal.append({ type: "attempt", attempt: this.attempt, rewind, trial });
  }

  add(...progress: Progress[]): Promise<void> {
    this.journal.append({ type: "progress", progress });
    return this.journal.written();
  }
}
