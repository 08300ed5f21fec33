import type { UserMessageEvent } from "../core/events.js";
import type { Journal } from "../sessions/journal.js";

/** Logged at once, since the step that it waits for may take minutes. */
export function queueMessage(journal: Journal, text: string): void {
  journal.append({ type: "queued", texts: [...journal.queued, text] });
  // A failure is reported to whoever next waits for the log.
  journal.synced().catch(() => undefined);
}

/** Makes the queued messages part of the conversation. */
export function joinQueued(journal: Journal): UserMessageEvent[] {
  const texts = journal.queued;
  if (texts.length === 0) return [];
  for (const text of texts) journal.append({ type: "entry", entry: { role: "user", text } });
  journal.append({ type: "queued", texts: [] });
  return texts.map((text) => ({ type: "user_message", text }));
}
