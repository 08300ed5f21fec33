import type { ToolCall } from "../../core/calls.js";
import type { CurbEvent } from "../../core/events.js";
import type { Entry } from "../../core/transcript.js";
import type { TurnContext } from "../turn-context.js";
import { prune } from "./prune.js";
import { type Measure, standingEntries } from "./standing.js";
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

interface Plan {
  readonly tokensBefore: number;
  /** The entries that stay whole. */
  readonly standing: ReadonlySet<Entry>;
  /** The tokens of those, with the system prompt. */
  readonly fixed: number;
  /** What the rest may take before the next compaction. */
  readonly room: number;
  /** What the user wants a summary to keep. */
  readonly keep?: string;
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
  const roomAfter = (tokens: number): number =>
    Math.max(promptLimit - tokens, (reader.model.info.contextSize - tokens) / 2);
  const { standing, fixed } = await fixedPart(entries, roomAfter(await measure([])), measure);
  const room = roomAfter(fixed);
  if (room <= 0 || tokensBefore <= fixed + room) return undefined;
  return yield* compact(reader, entries, { tokensBefore, standing, fixed, room });
}

/** A history of about a third of the present one's size, however much room is left. */
export async function* compactNow(
  reader: Reader,
  entries: readonly Entry[],
  keep?: string,
): AsyncGenerator<CurbEvent, Compacted | undefined> {
  const measure = measurer(reader);
  const tokensBefore = await measure(entries);
  const { standing, fixed } = await fixedPart(entries, reader.model.info.contextSize - (await measure([])), measure);
  const room = tokensBefore - fixed;
  return room < MIN_ROOM ? undefined : yield* compact(reader, entries, { tokensBefore, standing, fixed, room, keep });
}

export function adoptCompaction(
  { journal, toolbox }: Pick<TurnContext, "journal" | "toolbox">,
  { entries, keptCalls }: Pick<Compacted, "entries" | "keptCalls">,
): void {
  journal.append({ type: "compaction", entries });
  toolbox.forget(keptCalls);
}

async function fixedPart(
  entries: readonly Entry[],
  capacity: number,
  measure: Measure,
): Promise<Pick<Plan, "standing" | "fixed">> {
  const standing = await standingEntries(entries, capacity, measure);
  return {
    standing,
    fixed: await measure(
      prune(
        entries.filter((entry) => standing.has(entry)),
        Infinity,
      ),
    ),
  };
}

async function* compact(
  reader: Reader,
  entries: readonly Entry[],
  { tokensBefore, standing, fixed, room, keep }: Plan,
): AsyncGenerator<CurbEvent, Compacted | undefined> {
  const measure = measurer(reader);
  const { contextSize } = reader.model.info;
  yield { type: "notice", level: "info", message: `Compacting: ${tokensBefore} of ${contextSize} tokens are used.` };
  const latestStart = entries.findLastIndex(startsWork);
  const [older, latest] = [entries.slice(0, latestStart), entries.slice(latestStart)];
  const shortened = (some: readonly Entry[], maxChars: number): Entry[] =>
    some.flatMap((entry) => prune([entry], standing.has(entry) ? Infinity : maxChars));
  const onlyStanding = (some: readonly Entry[]): Entry[] =>
    prune(
      some.filter((entry) => standing.has(entry)),
      Infinity,
    );
  const olderPruned = shortened(older, OLD_CHARS);
  const fits = async (some: readonly Entry[], share: number): Promise<boolean> =>
    (await measure(some)) <= fixed + share * room;

  // The latest step is what the model works on, so it is cut last, and may take more than its share.
  const summarized = Boolean(keep) || !(await fits([...olderPruned, ...onlyStanding(latest)], 1 / 3));
  const maxTokens = Math.floor(Math.min(MAX_SUMMARY_TOKENS, room / 4));
  const kept = summarized
    ? [...onlyStanding(older), await summarize(reader, [older, olderPruned], { maxTokens, keep, standing })]
    : olderPruned;
  const latestCalls = latest.flatMap((entry) => (entry.role === "assistant" ? entry.calls : []));
  let compacted: Compacted = { entries, keptCalls: latestCalls };
  for (const maxChars of LATEST_CHARS) {
    compacted = {
      entries: [...kept, ...shortened(latest, maxChars)],
      keptCalls: maxChars === Infinity ? latestCalls : [],
    };
    if (await fits(compacted.entries, 3 / 4)) break;
  }
  const tokensAfter = await measure(compacted.entries);
  if (tokensAfter >= tokensBefore) return undefined;
  yield { type: "compaction", tokensBefore, tokensAfter, summarized };
  return compacted;
}

function measurer({ model, preamble, signal }: Reader): Measure {
  return (entries) => model.measure({ preamble, entries }, signal);
}

/** A step whose action was thrown away does not: the model still works on the step before it. */
function startsWork(entry: Entry): boolean {
  return entry.role === "user" || (entry.role === "assistant" && entry.calls.length > 0);
}
