import { SKILL_TOOL } from "../../core/calls.js";
import { cutMiddle } from "../../core/text.js";
import type { Entry } from "../../core/transcript.js";
import { writtenStep } from "../../core/transcript.js";
import { REMOVED_ADVICE } from "../wording.js";

/** Enough of a result to recall what it was. */
export const LEAST_CHARS = 300;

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

/** Gives the results in `pruned` back as much of their `whole` text as fits: a skill's first, and then the shortest. */
export async function fitResults(
  pruned: readonly Entry[],
  whole: readonly Entry[],
  fits: (entries: readonly Entry[]) => Promise<boolean>,
): Promise<Entry[]> {
  const at = whole.findIndex(({ role }) => role === "results");
  const [full, short] = [whole[at], pruned[at]];
  if (full?.role !== "results" || short?.role !== "results") return [...pruned];
  const order = [...full.results.entries()].sort(
    ([, a], [, b]) =>
      Number(b.tool === SKILL_TOOL) - Number(a.tool === SKILL_TOOL) || a.output.length - b.output.length,
  );
  let { results } = short;
  for (const [position, result] of order) {
    for (let chars = result.output.length; chars > LEAST_CHARS; chars >>= 1) {
      const longer = results.with(position, { ...result, output: cutMiddle(result.output, chars, REMOVED_ADVICE) });
      if (!(await fits(pruned.with(at, { role: "results", results: longer })))) continue;
      results = longer;
      break;
    }
  }
  return pruned.with(at, { role: "results", results });
}
