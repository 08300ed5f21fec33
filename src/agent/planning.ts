import { REPLY_TOOL, type ToolSpec } from "../core/calls.js";
import type { Entry } from "../core/transcript.js";
import { readingForm, type Tool } from "../tools/tool.js";
import { PLANNING_BEGINS, PLANNING_ENDS, PLANNING_WITH_COMMANDS } from "./wording.js";

/** What each step is offered: all of `specs`, or while planning only `reply` and the tools that read. */
export function offerTools(
  specs: readonly ToolSpec[],
  tools: readonly Tool[],
  isPlanning: () => boolean,
): () => readonly ToolSpec[] {
  const names = new Set([REPLY_TOOL, ...tools.flatMap((tool) => readingForm(tool)?.name ?? [])]);
  const reading = specs.filter(({ name }) => names.has(name));
  return () => (isPlanning() ? reading : specs);
}

/** While planning, a tool that has a read-only form runs in that. */
export function heedPlanning(tool: Tool, isPlanning: () => boolean): Tool {
  const { readOnlyForm } = tool;
  if (!readOnlyForm) return tool;
  const current = (): Tool => (isPlanning() ? readOnlyForm : tool);
  return {
    ...tool,
    formFor: (args, context) => current().formFor?.(args, context) ?? current(),
    run: (args, context) => current().run(args, context),
  };
}

/** What a new message tells the model about planning. */
export function planningPreface(
  planning: boolean,
  entries: readonly Entry[],
  tools: readonly Tool[],
): string | undefined {
  if (planning) return tools.some(({ readOnlyForm }) => readOnlyForm) ? PLANNING_WITH_COMMANDS : PLANNING_BEGINS;
  const previous = entries.findLast((entry) => entry.role === "user" && entry.preface);
  return previous?.role === "user" && previous.planning ? PLANNING_ENDS : undefined;
}
