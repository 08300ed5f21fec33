import type { ToolSpec } from "../../core/calls.js";
import { clip } from "../../core/text.js";
import type { Action } from "../../profiles/step-grammar.js";
import { invalid } from "../errors.js";
import type { ChatRequest } from "../request.js";
import type { Schemas } from "./schemas.js";

/** The choice narrows the grammar alone. The prompt lists every tool, so its cache outlasts a change of choice. */
export function requestedAction(request: ChatRequest, { tools, json }: Schemas): Action {
  const { tool_choice: choice = "auto", parallel_tool_calls: parallel = true } = request;
  const allow = (allowed: readonly ToolSpec[], required: boolean, several: boolean = parallel): Action => {
    if (required && allowed.length === 0) {
      throw invalid("tool_choice", 'tool_choice requires a call, but no tool is offered: add one to "tools".');
    }
    return { tools: allowed, prose: !required, json: required ? undefined : json, maxCalls: several ? undefined : 1 };
  };
  const find = ({ function: { name } }: { function: { name: string } }): ToolSpec => {
    const tool = tools.find((known) => known.name === name);
    if (tool) return tool;
    throw invalid("tool_choice", `tool_choice names ${JSON.stringify(clip(name, 64))}: add that to "tools".`);
  };

  if (typeof choice === "string") return allow(choice === "none" ? [] : tools, choice === "required");
  if (choice.type === "function") return allow([find(choice)], true, false);
  return allow([...new Set(choice.allowed_tools.tools.map(find))], choice.allowed_tools.mode === "required");
}
