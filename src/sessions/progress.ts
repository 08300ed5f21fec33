import { z } from "zod";

export const INTENTS = ["edit", "command", "answer", "fix"] as const;

/** What a message asks for. */
export type Intent = (typeof INTENTS)[number];

const mark = z.int().min(0);

/** Of a report, only what failed is kept, since a suite may have 100,000 tests. */
const checkRun = z.object({
  ok: z.boolean(),
  output: z.string(),
  report: z
    .object({
      runner: z.string(),
      counts: z.object({ passed: z.int(), failed: z.int(), skipped: z.int() }),
      failed: z.array(z.string()),
      loadFailures: z.array(z.string()),
    })
    .optional(),
});

export type LoggedRun = z.infer<typeof checkRun>;

/** What a turn on code logs as it goes, to go on after a restart. A mark counts the changes in its checkpoint. */
export const progressSchema = z.discriminatedUnion("kind", [
  /** `earlierMessages` counts the user's messages before this turn. The marks of an earlier checkpoint no longer hold. */
  z.object({ kind: z.literal("task"), earlierMessages: z.int(), checkpoint: z.string().optional() }),
  z.object({ kind: z.literal("intent"), intent: z.enum(INTENTS) }),
  /** `abandoned` is a check that failed, and that the model replaced with one that passed. */
  z.object({ kind: z.literal("check"), command: z.string(), abandoned: z.string().optional() }),
  /** The check's first run. */
  z.object({ kind: z.literal("start"), mark, run: checkRun }),
  /** The files that the next tries start from. */
  z.object({ kind: z.literal("parent"), mark, run: checkRun.optional() }),
  z.object({ kind: z.literal("attempt"), attempt: z.int().min(1) }),
  z.object({
    kind: z.literal("candidate"),
    mark,
    parent: mark,
    mended: z.int(),
    broken: z.int(),
    size: z.int(),
    /** For a patch that curb sampled: what it replaces, and the calls that apply it. */
    patch: z
      .object({
        target: z.string(),
        calls: z.array(z.object({ name: z.string(), args: z.record(z.string(), z.unknown()) })).readonly(),
      })
      .optional(),
  }),
]);

export type Progress = z.infer<typeof progressSchema>;
