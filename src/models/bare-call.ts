import type { ToolCall, ToolSpec } from "../core/calls.js";
import { isRecord, parseJson } from "../core/json.js";

const FENCES = ["", "```\n", "```json\n"];

/** Whether prose that starts like this may yet turn out to be a call without its tags. */
export function mayBeBareCall(prose: string, tools: readonly ToolSpec[]): boolean {
  return tools.some(({ name }) =>
    FENCES.some((fence) => {
      const opening = `${fence}{"name": ${JSON.stringify(name)}, "arguments":`;
      return prose.startsWith(opening) || opening.startsWith(prose);
    }),
  );
}

/** The call, where the prose is one and nothing else. With any word around it, it is a quotation. */
export function bareCall(prose: string, tools: readonly ToolSpec[]): ToolCall | undefined {
  if (!mayBeBareCall(prose, tools)) return undefined;
  const call = parseJson(prose.replace(/^```.*\n|```$/g, ""));
  return isRecord(call) && isRecord(call.arguments) ? { name: String(call.name), args: call.arguments } : undefined;
}
