import { type Entry, type Transcript, userText } from "../core/transcript.js";
import type { Model } from "../models/model.js";
import { ApiError } from "./errors.js";

/** No real text averages more, and tokenizing megabytes would hold up every client. */
const MAX_CHARS_PER_TOKEN = 16;

/** Refuses a prompt that leaves fewer than `room` tokens. Clients know the code and the wording, and compact. */
export async function requireFit(
  model: Model,
  transcript: Transcript,
  room: number,
  signal: AbortSignal,
): Promise<void> {
  const { contextSize } = model.info;
  const chars = transcript.entries.reduce((sum, entry) => sum + charsOf(entry), transcript.preamble.system.length);
  const tokens = chars > contextSize * MAX_CHARS_PER_TOKEN ? undefined : await model.measure(transcript, signal);
  if (tokens !== undefined && tokens + room <= contextSize) return;
  const size = tokens === undefined ? `${chars} characters` : `${tokens} tokens, and an answer needs ${room}`;
  throw new ApiError(
    400,
    "context_length_exceeded",
    `This model's maximum context length is ${contextSize} tokens, but the messages have ${size}. Reduce the length of the messages, or restart curb with a larger --context.`,
    "messages",
  );
}

function charsOf(entry: Entry): number {
  if (entry.role === "results") return entry.results.reduce((sum, { output }) => sum + output.length, 0);
  if (entry.role !== "assistant") return userText(entry).length;
  return entry.reasoning.length + entry.prose.length + JSON.stringify(entry.calls).length;
}
