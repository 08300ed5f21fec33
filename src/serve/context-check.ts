import { type Entry, type Transcript, userText } from "../core/transcript.js";
import type { Model } from "../models/model.js";
import { ApiError } from "./errors.js";

/** No real text averages more, and tokenizing megabytes would hold up every client. */
const MAX_CHARS_PER_TOKEN = 16;

export interface MeasuredPrompt {
  readonly transcript: Transcript;
  /** Infinity for a prompt that is plainly too long. */
  readonly tokens: number;
}

export async function measurePrompt(
  model: Model,
  transcript: Transcript,
  signal: AbortSignal,
): Promise<MeasuredPrompt> {
  const isHuge = charsIn(transcript) > model.info.contextSize * MAX_CHARS_PER_TOKEN;
  return { transcript, tokens: isHuge ? Infinity : await model.measure(transcript, signal) };
}

/** Refuses a prompt that leaves fewer than `room` tokens. Clients know the code and the wording, and compact. */
export function requireFit({ transcript, tokens }: MeasuredPrompt, room: number, contextSize: number): void {
  if (tokens + room <= contextSize) return;
  const size =
    tokens === Infinity ? `${charsIn(transcript)} characters` : `${tokens} tokens, and an answer needs ${room}`;
  throw new ApiError(
    400,
    "context_length_exceeded",
    `This model's maximum context length is ${contextSize} tokens, but the messages have ${size}. Reduce the length of the messages, or restart curb with a larger --context.`,
    "messages",
  );
}

function charsIn({ preamble, entries }: Transcript): number {
  return entries.reduce((sum, entry) => sum + charsOf(entry), preamble.system.length);
}

function charsOf(entry: Entry): number {
  if (entry.role === "results") return entry.results.reduce((sum, { output }) => sum + output.length, 0);
  if (entry.role !== "assistant") return userText(entry).length;
  return entry.reasoning.length + entry.prose.length + JSON.stringify(entry.calls).length;
}
