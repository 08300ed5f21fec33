import type { ToolSpec } from "../core/calls.js";
import type { Entry } from "../core/transcript.js";

/** "The test now passes.", but not "It now passes the timeout on." */
const PASSES =
  /\b(now|should|will|tests?|checks?) pass(es)?(?=[.,;:!]|$| (after|again|and|as|because|now|successfully|with|without)\b)/im;

/** Whether `prose` says that a test passes, though this turn has run no command since it last changed a file. */
export function isUncheckedClaim(prose: string, entries: readonly Entry[], tools: readonly ToolSpec[]): boolean {
  if (!PASSES.test(prose) || !tools.some(({ name }) => name === "shell")) return false;
  const last = entries
    .slice(entries.findLastIndex(({ role }) => role === "user"))
    .flatMap((entry) => (entry.role === "results" ? entry.results : []))
    .findLast(({ tool, ok }) => tool === "shell" || (ok && (tool === "edit" || tool === "write")));
  return last !== undefined && last.tool !== "shell";
}
