import { CurbError, UsageError } from "../core/errors.js";
import { lastActive, type Preamble, type UserEntry, userText } from "../core/transcript.js";
import type { Model } from "../models/model.js";
import type { Session } from "../sessions/session.js";
import type { Toolbox } from "../tools/toolbox.js";
import { quoteAttachment } from "./wording.js";

/** Each file's text, or its first page, for the model. */
export async function readAttachments(
  paths: readonly string[],
  toolbox: Toolbox,
  signal: AbortSignal,
): Promise<string[]> {
  const quoted: string[] = [];
  for (const path of paths) {
    toolbox.noteOutsideChange();
    const { ok, output } = await toolbox.runAlone({ name: "read", args: { path } }, signal);
    if (!ok) throw new CurbError(`The message was not sent, since ${path} can't be attached. ${output}`);
    quoted.push(quoteAttachment(path, output));
  }
  return quoted;
}

/** Refuses a run that would have nothing to do. */
export function requireWork(message: string | undefined, session: Session | undefined): void {
  if (message?.trim() || (message === undefined && session?.journal.queued.length)) return;
  const last = session && lastActive(session.journal.entries);
  if (message !== undefined || !last)
    throw new UsageError('The task is empty: say what to do, as in "explain main.py".');
  if (last.role === "assistant" && (last.prose || last.calls.length > 0) && session?.journal.progress.length === 0)
    throw new UsageError("That session's last turn is finished: say what to do next.");
}

/** No compaction drops the latest message, so one that can't fit would end the session for good. */
export async function requireRoomForMessage(
  model: Model,
  preamble: Preamble,
  entry: UserEntry,
  expectedOutput: number,
  signal: AbortSignal,
): Promise<void> {
  const { contextSize } = model.info;
  if (Buffer.byteLength(userText(entry)) < contextSize / 8) return;
  const tokens = await model.measure({ preamble, entries: [entry] }, signal);
  if (tokens + expectedOutput <= contextSize) return;
  throw new CurbError(
    `That message makes a prompt of ${tokens} tokens, too long for a context of ${contextSize}. Put the text in a file and name that, or raise --context.`,
  );
}
