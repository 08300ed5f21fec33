import { REPLY_TOOL, type ToolCall } from "../core/calls.js";
import type { AssistantEntry } from "../core/transcript.js";

/** What a step means to do. */
export interface Intent {
  /** Set when the step ends the turn. */
  readonly reply?: string;
  readonly notes: readonly string[];
  /** The calls other than `reply`. */
  readonly work: readonly ToolCall[];
}

/** A reply ends the turn only when it stands alone; beside other calls it is a progress note, as prose is. */
export function intentOf({ prose, calls }: AssistantEntry): Intent {
  if (calls.length === 0) return { reply: prose, notes: [], work: [] };
  const work = calls.filter(({ name }) => name !== REPLY_TOOL);
  const texts = calls.filter(({ name }) => name === REPLY_TOOL).map(({ args }) => args.text);
  const last = texts.at(-1);
  const reply = work.length === 0 && typeof last === "string" ? last : undefined;
  const notes = [prose, ...(reply === undefined ? texts : texts.slice(0, -1))].filter(
    (text): text is string => typeof text === "string" && text.trim() !== "",
  );
  return { reply, notes, work };
}
