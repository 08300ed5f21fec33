import { REPLY_TOOL, type ToolCall, type ToolSpec } from "../core/calls.js";
import type { AssistantEntry } from "../core/transcript.js";

/** What a step means to do. */
export interface Intent {
  /** Set when the step ends the turn. */
  readonly reply?: string;
  readonly notes: readonly string[];
  /** The calls other than `reply`. */
  readonly work: readonly ToolCall[];
  /** The step has no call, but its prose spells one out or announces one: a status line, not an answer. */
  readonly forgotCall?: boolean;
}

const SPEAKER = "I'll|I will|I need to|we'll|we will|we need to|let's|let me";
const WORK = "call|use|read|edit|change|replace|update|fix|write|run|search|add|create";
/** "I will now edit…" anywhere, or an order to itself at the start: "Now edit…". */
const ANNOUNCEMENT = new RegExp(
  `(\\b(${SPEAKER})( now| first| next| proceed to| go ahead and)?|^(now|next),?) (${WORK})\\b`,
  "i",
);

/** A reply ends the turn only when it stands alone; beside other calls it is a progress note, as prose is. */
export function intentOf({ prose, calls }: AssistantEntry, tools: readonly ToolSpec[]): Intent {
  if (calls.length === 0) {
    const spelled = /"name": ?"([^"]+)",\s*"arguments":/.exec(prose)?.[1];
    const forgotCall = tools.some(({ name }) => name === spelled) || ANNOUNCEMENT.test(prose);
    return { reply: prose, notes: [], work: [], forgotCall };
  }
  const work = calls.filter(({ name }) => name !== REPLY_TOOL);
  const texts = calls.filter(({ name }) => name === REPLY_TOOL).map(({ args }) => args.text);
  const last = texts.at(-1);
  const reply = work.length === 0 && typeof last === "string" ? last : undefined;
  const notes = [prose, ...(reply === undefined ? texts : texts.slice(0, -1))].filter(
    (text): text is string => typeof text === "string" && text.trim() !== "",
  );
  return { reply, notes, work };
}
