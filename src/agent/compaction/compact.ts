import type { ToolCall } from "../../core/calls.js";
import type { CurbEvent } from "../../core/events.js";
import type { Entry } from "../../core/transcript.js";
import type { TurnContext } from "../turn-context.js";
import { prune } from "./prune.js";
import { type Reader, summarize } from "./summarize.js";

/** Enough of an old result to recall what it was. */
const OLD_CHARS = 300;
const LATEST_CHARS = [Infinity, 4000, 2000, 1000, 500, OLD_CHARS];
const MAX_SUMMARY_TOKENS = 800;
/** Less history than this is not worth a full prefill. */
const MIN_ROOM = 256;

export interface Compacted {
  readonly entries: readonly Entry[];
  /** The calls whose results are still whole. */
  readonly keptCalls: readonly ToolCall[];
}

interface Sizes {
  readonly tokensBefore: number;
  /** The system prompt and the user's messages, which stay. */
  readonly fixed: number;
  /** What the rest may take before the next compaction. */
  readonly room: number;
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
  const measure = measurer(reader);
  const tokensBefore = await measure(entries);
  if (tokensBefore <= promptLimit) return undefined;

  // Where the fixed part takes most of the limit, keeping to the limit would mean compacting at every step.
  const { contextSize } = reader.model.info;
  const fixed = await measure(entries.filter(isUser));
  const room = Math.max(promptLimit - fixed, (contextSize - fixed) / 2);
  if (room <= 0 || tokensBefore <= fixed + room) return undefined;
  return yield* compact(reader, entries, { tokensBefore, fixed, room });
}

/** A history of about a third of the present one's size, however much room is left. */
export async function* compactNow(
  reader: Reader,
  entries: readonly Entry[],
): AsyncGenerator<CurbEvent, Compacted | undefined> {
  const measure = measurer(reader);
  const [tokensBefore, fixed] = [await measure(entries), await measure(entries.filter(isUser))];
  const room = tokensBefore - fixed;
  return room < MIN_ROOM ? undefined : yield* compact(reader, entries, { tokensBefore, fixed, room });
}

export function adoptCompaction(
  { journal, toolbox }: Pick<TurnContext, "journal" | "toolbox">,
  { entries, keptCalls }: Compacted,
): void {
  journal.append({ type: "compaction", entries });
  toolbox.forget(keptCalls);
}

async function* compact(
  reader: Reader,
  entries: readonly Entry[],
  { tokensBefore, fixed, room }: Sizes,
): AsyncGenerator<CurbEvent, Compacted | undefined> {
  const measure = measurer(reader);
  const { contextSize } = reader.model.info;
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
  const latestCalls = latest.flatMap((entry) => (entry.role === "assistant" ? entry.calls : []));
  let compacted: Compacted = { entries, keptCalls: latestCalls };
  for (const maxChars of LATEST_CHARS) {
    compacted = { entries: [...kept, ...prune(latest, maxChars)], keptCalls: maxChars === Infinity ? latestCalls : [] };
    if (await fits(compacted.entries, 3 / 4)) break;
  }
  const tokensAfter = await measure(compacted.entries);
  if (tokensAfter >= tokensBefore) return undefined;
  yield { type: "compaction", tokensBefore, tokensAfter, summarized };
  return compacted;
}

function measurer({ model, preamble, signal }: Reader): (entries: readonly Entry[]) => Promise<number> {
  return (entries) => model.measure({ preamble, entries }, signal);
}

function isUser({ role }: Entry): boolean {
  return role === "user";
}

/** A step whose action was thrown away does not: the model still works on the step before it. */
function startsWork(entry: Entry): boolean {
  return entry.role === "user" || (entry.role === "assistant" && entry.calls.length > 0);
}
