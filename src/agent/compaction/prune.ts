import { cutMiddle } from "../../core/text.js";
import type { Entry } from "../../core/transcript.js";
import { writtenStep } from "../../core/transcript.js";
import { REMOVED_ADVICE } from "../wording.js";

/** The entries without thoughts, and with no output, argument or prose longer than `maxChars`. */
export function prune(entries: readonly Entry[], maxChars: number): Entry[] {
  const shorten = (text: string): string => cutMiddle(text, maxChars, REMOVED_ADVICE);
  const shortenValue = (value: unknown): unknown =>
    JSON.stringify(value).length > maxChars
      ? shorten(typeof value === "string" ? value : JSON.stringify(value))
      : value;

  return entries.map((entry): Entry => {
    if (entry.role === "results") {
      return { ...entry, results: entry.results.map((result) => ({ ...result, output: shorten(result.output) })) };
    }
    if (entry.role !== "assistant") return entry;
    const calls = entry.calls.map(({ name, args }) => ({
      name,
      args: Object.fromEntries(Object.entries(args).map(([key, value]) => [key, shortenValue(value)])),
    }));
    return writtenStep(shorten(entry.prose), calls);
  });
}
