import type { ToolSpec } from "../../core/calls.js";
import { clip } from "../../core/text.js";
import type { Action } from "../../profiles/step-grammar.js";
import { invalid } from "../errors.js";
import type { ToolChoice } from "../request.js";
import type { Schemas } from "./schemas.js";

/** The choice narrows the grammar alone. The prompt lists every tool, so its cache outlasts a change of choice. */
export function requestedAction({ names, required, parallel }: ToolChoice, { tools, json }: Schemas): Action {
  const find = (name: string): ToolSpec => {
    const tool = tools.find((known) => known.name === name);
    if (tool) return tool;
    throw invalid(
      "tool_choice",
      `tool_choice names ${JSON.stringify(clip(name, 64))}, which is not among the tools that curb can offer.`,
    );
  };
  const allowed = names ? [...new Set(names)].map(find) : tools;
  if (required && allowed.length === 0) {
    throw invalid("tool_choice", 'tool_choice requires a call, but no tool is offered: add one to "tools".');
  }
  return { tools: allowed, prose: !required, json: required ? undefined : json, maxCalls: parallel ? undefined : 1 };
}
