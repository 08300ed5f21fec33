import { z } from "zod";
import type { Journal } from "../../sessions/journal.js";

export const REQUESTS = ["edit", "command", "answer"] as const;
export type Request = (typeof REQUESTS)[number];

/** The digest of a file's content, or null for no file. */
const version = z
  .string()
  .regex(/^[0-9a-f]{64}$/)
  .nullable();
export type Version = z.infer<typeof version>;

const memoSchema = z.object({
  /** How many of the user's messages came before this turn. */
  earlierMessages: z.int(),
  request: z.enum(REQUESTS).optional(),
  check: z.string().optional(),
  /** A check that failed, and that the model replaced with one that passed. */
  abandonedCheck: z.string().optional(),
  /** 0 until the check has failed. */
  attempt: z.int(),
  triedChange: z.boolean(),
  ranCommands: z.boolean(),
  /** The running attempt did something that can't be taken back. */
  hasEffects: z.boolean(),
  /** By resolved path: as the turn found it, as the attempt found it, and as the file tools left it. */
  files: z.record(z.string(), z.object({ original: version, base: version, now: version })),
  /** What the check said when the attempt began. */
  baseline: z.string().optional(),
  best: z.object({ harm: z.number(), files: z.record(z.string(), version) }).optional(),
  /** Set while files are being put back, so that a restart finishes the job. */
  moving: z.object({ files: z.record(z.string(), version), retries: z.boolean() }).optional(),
});

export type MemoState = z.infer<typeof memoSchema>;

/** What a coding turn keeps in the log, to go on after a restart. */
export class Memo {
  readonly state: MemoState;
  readonly resumed: boolean;

  constructor(private readonly journal: Journal) {
    const { data } = memoSchema.safeParse(journal.memo);
    const earlierMessages = journal.entries.filter(({ role }) => role === "user").length - 1;
    this.resumed = data !== undefined;
    this.state = data ?? {
      earlierMessages,
      attempt: 0,
      triedChange: false,
      ranCommands: false,
      hasEffects: false,
      files: {},
    };
  }

  /** What the user has asked in this turn. */
  get task(): string {
    const texts = this.journal.entries.flatMap((entry) => (entry.role === "user" ? entry.text : []));
    return texts.slice(Math.min(this.state.earlierMessages, texts.length - 1)).join("\n\n");
  }

  save(): Promise<void> {
    this.journal.append({ type: "memo", memo: structuredClone(this.state) });
    return this.journal.synced();
  }
}
