import type { CurbEvent } from "../../core/events.js";
import type { Entry } from "../../core/transcript.js";
import { prune } from "./prune.js";
import { type Reader, summarize } from "./summarize.js";

/** Enough of an old result to recall what it was. */
const OLD_CHARS = 300;
const LATEST_CHARS = [Infinity, 4000, 2000, 1000, 500, OLD_CHARS];
const MAX_SUMMARY_TOKENS = 800;

export interface Compacted {
  readonly entries: readonly Entry[];
  /** Whether the latest step's results are still whole. */
  readonly latestKept: boolean;
}

/**
 * A shorter history if the prompt has passed `promptLimit`. Each compaction costs a full prefill, so it frees most
 * of the room that the older steps took.
 */
export async function* compactIfNeeded(
  reader: Reader,
  entries: readonly Entry[],
  promptLimit: number,
): AsyncGenerator<CurbEvent, Compacted | undefined> {
  const { model, preamble, signal } = reader;
  const measure = (some: readonly Entry[]): Promise<number> => model.measure({ preamble, entries: some }, signal);
  const tokensBefore = await measure(entries);
  if (tokensBefore <= promptLimit) return undefined;

  // Where the fixed part takes most of the limit, keeping to the limit would mean compacting at every step.
  const { contextSize } = model.info;
  const fixed = await measure(entries.filter(isUser));
  const room = Math.max(promptLimit - fixed, (contextSize - fixed) / 2);
  if (room <= 0 || tokensBefore <= fixed + room) return undefined;

  yield { type: "notice", level: "info", message: `Compacting: ${tokensBefore} of ${contextSize} tokens are used.` };
  const latestStart = entries.findLastIndex(startsWork);
  const [older, latest] = [entries.slice(0, latestStart), entries.slice(latestStart)];
  const olderPruned = prune(older, OLD_CHARS);
  const fits = async (some: readonly Entry[], share: number): Promise<boolean> =>
    (await measure(some)) <= fixed + share * room;

  // The latest step is what the model works on, so it is cut last, and may take more than its share.
  const summarized = !(await fits([...olderPruned, ...latest.filter(isUser)], 1 / 3));
  const summaryTokens = Math.floor(Math.min(MAX_SUMMARY_TOKENS, room / 4));
  const kept = summarized
    ? [...older.filter(isUser), await summarize(reader, [older, olderPruned], summaryTokens)]
    : olderPruned;
  let compacted: Compacted = { entries, latestKept: true };
  for (const maxChars of LATEST_CHARS) {
    compacted = { entries: [...kept, ...prune(latest, maxChars)], latestKept: maxChars === Infinity };
    if (await fits(compacted.entries, 3 / 4)) break;
  }
  const tokensAfter = await measure(compacted.entries);
  if (tokensAfter >= tokensBefore) return undefined;
  yield { type: "compaction", tokensBefore, tokensAfter, summarized };
  return compacted;
}

function isUser({ role }: Entry): boolean {
  return role === "user";
}

/** A step whose action was thrown away does not: the model still works on the step before it. */
function startsWork(entry: Entry): boolean {
  return entry.role === "user" || (entry.role === "assistant" && entry.calls.length > 0);
}
