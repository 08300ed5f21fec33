import type { ToolSpec } from "../../core/calls.js";
import type { Tool } from "../../tools/tool.js";
import { type AgentType, DEFAULT_AGENT_TYPE, toolsOf } from "./types.js";

export const DELEGATE_TOOL = "delegate";

export interface Assignment {
  readonly goal: string;
  readonly files: readonly string[];
  readonly typeName: string;
  readonly type: AgentType;
  readonly tools: readonly Tool[];
}

/** A child gets `parentTools` at most, and so can't delegate again. */
export function delegateTool(
  types: Readonly<Record<string, AgentType>>,
  parentTools: readonly Tool[],
  runChild: (assignment: Assignment, signal: AbortSignal) => Promise<string>,
): Tool {
  const choose = (name: unknown): Pick<Assignment, "typeName" | "type" | "tools"> => {
    const typeName = typeof name === "string" && Object.hasOwn(types, name) ? name : DEFAULT_AGENT_TYPE;
    const type = types[typeName] as AgentType;
    return { typeName, type, tools: toolsOf(type, parentTools) };
  };
  return {
    ...delegateSpec(types),
    effects: "execute",
    delegatedEffects: ({ type }) =>
      choose(type).tools.every(({ effects }) => effects === "read") ? "read" : "execute",
    run: ({ goal, files = [], type }, { signal }) =>
      runChild({ goal: goal as string, files: files as string[], ...choose(type) }, signal),
  };
}

export function delegateSpec(types: Readonly<Record<string, AgentType>>): ToolSpec {
  const properties = {
    goal: { type: "string" },
    files: { type: "array", items: { type: "string" } },
    type: { type: "string", enum: Object.keys(types) },
  };
  return {
    name: DELEGATE_TOOL,
    description: "Hand a big subtask to a helper agent.",
    schema: { type: "object", properties, required: ["goal"] },
  };
}
