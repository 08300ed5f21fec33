import { z } from "zod";
import { isRecord } from "../core/json.js";
import { INTENTS, type Progress } from "./progress.js";
import type { SessionRecord } from "./records.js";

/** Version 2 logged a running turn's whole state again at each change. Null ended the turn. */
const memoRecord = z.object({
  memo: z
    .object({
      earlierMessages: z.int(),
      request: z.enum(INTENTS).optional(),
      check: z.string().optional(),
      abandonedCheck: z.string().optional(),
      attempt: z.int(),
    })
    .nullable(),
});

/** Undefined for any other record. */
export function fromVersion2(stored: unknown): SessionRecord | undefined {
  if (!isRecord(stored) || stored.type !== "memo") return undefined;
  const { memo } = memoRecord.safeParse(stored).data ?? {};
  if (!memo) return memo === null ? { type: "progress", restart: true, progress: [] } : undefined;
  const { earlierMessages, request: intent, check: command, abandonedCheck: abandoned, attempt } = memo;
  const progress: Progress[] = [{ kind: "task", earlierMessages }];
  if (intent) progress.push({ kind: "intent", intent });
  if (command !== undefined) progress.push({ kind: "check", command, abandoned });
  if (attempt > 0) progress.push({ kind: "attempt", attempt });
  return { type: "progress", restart: true, progress };
}
