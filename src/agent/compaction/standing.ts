import { type Entry, replyOf } from "../../core/transcript.js";
import { prune } from "./prune.js";

/** An agreed plan is in one of these. */
const LATEST_REPLIES = 3;

export type Measure = (entries: readonly Entry[]) => Promise<number>;

/**
 * What a compaction leaves whole: the user's messages and the latest replies. Only when those alone crowd `capacity`,
 * the tokens that a history may take, do the oldest give way.
 */
export async function standingEntries(
  entries: readonly Entry[],
  capacity: number,
  measure: Measure,
): Promise<Set<Entry>> {
  const base = await measure([]);
  const share = async (some: readonly Entry[]): Promise<number> => ((await measure(some)) - base) / capacity;

  let messages = entries.filter(({ role }) => role === "user");
  if ((await share(messages)) > 3 / 4) {
    while (messages.length > 1 && (await share(messages)) > 1 / 4) messages = messages.slice(messages.length >> 1);
  }
  const standing = new Set(messages);
  const left = 1 - (await share(messages));
  const replies: Entry[] = [];
  for (const reply of entries.filter(replyOf).slice(-LATEST_REPLIES).reverse()) {
    if ((await share(prune([...replies, reply], Infinity))) > left / 2) break;
    replies.push(reply);
    standing.add(reply);
  }
  return standing;
}
