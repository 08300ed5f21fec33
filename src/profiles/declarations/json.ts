import { listedSchema, type ToolSpec } from "../../core/calls.js";
import { spacedJson } from "../../core/json.js";

/** Without the wrapper that templates get, which costs tokens. */
export function declareBare(tool: ToolSpec): string {
  return spacedJson({ name: tool.name, description: tool.description, parameters: listedSchema(tool) });
}

export function declareWrapped(tool: ToolSpec): string {
  return `{"type": "function", "function": ${declareBare(tool)}}`;
}
