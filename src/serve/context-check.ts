import { type Entry, type Transcript, userText } from "../core/transcript.js";
import type { Model } from "../models/model.js";
import { OverflowError } from "./errors.js";

/** No real text averages more, and tokenizing megabytes would hold up every client. */
const MAX_CHARS_PER_TOKEN = 16;
const USUAL_CHARS_PER_TOKEN = 4;

/** An estimate for a prompt that is plainly too long. */
export async function measurePrompt(model: Model, transcript: Transcript, signal: AbortSignal): Promise<number> {
  const chars = charsIn(transcript);
  const isHuge = chars > model.info.contextSize * MAX_CHARS_PER_TOKEN;
  return isHuge ? Math.ceil(chars / USUAL_CHARS_PER_TOKEN) : model.measure(transcript, signal);
}

/** Refuses a prompt that leaves fewer than `room` tokens. */
export function requireFit(tokens: number, room: number, contextSize: number): void {
  if (tokens + room > contextSize) throw new OverflowError(tokens, contextSize - room, contextSize);
}

function charsIn({ preamble, entries }: Transcript): number {
  const head = preamble.tools.reduce((sum, { description }) => sum + description.length, preamble.system.length);
  return entries.reduce((sum, entry) => sum + charsOf(entry), head);
}

function charsOf(entry: Entry): number {
  if (entry.role === "results") return entry.results.reduce((sum, { output }) => sum + output.length, 0);
  if (entry.role !== "assistant") return userText(entry).length;
  return entry.reasoning.length + entry.prose.length + JSON.stringify(entry.calls).length;
}
