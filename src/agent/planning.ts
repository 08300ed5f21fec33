import { REPLY_TOOL, type ToolSpec } from "../core/calls.js";
import type { Entry } from "../core/transcript.js";
import type { Tool } from "../tools/tool.js";
import { PLANNING_BEGINS, PLANNING_ENDS } from "./wording.js";

/** What each step is offered: all of `specs`, or while planning only `reply` and the tools that read. */
export function offerTools(
  specs: readonly ToolSpec[],
  tools: readonly Tool[],
  isPlanning: () => boolean,
): () => readonly ToolSpec[] {
  const names = new Set([REPLY_TOOL, ...tools.flatMap(({ name, effects }) => (effects === "read" ? [name] : []))]);
  const reading = specs.filter(({ name }) => names.has(name));
  return () => (isPlanning() ? reading : specs);
}

/** What a new message tells the model about planning. */
export function planningPreface(planning: boolean, entries: readonly Entry[]): string | undefined {
  if (planning) return PLANNING_BEGINS;
  const previous = entries.findLast((entry) => entry.role === "user" && entry.preface);
  return previous?.role === "user" && previous.planning ? PLANNING_ENDS : undefined;
}
