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
  terse?: boolean,
): Tool {
  const choose = (name: unknown): Pick<Assignment, "typeName" | "type" | "tools"> => {
    const typeName = typeof name === "string" && Object.hasOwn(types, name) ? name : DEFAULT_AGENT_TYPE;
    const type = types[typeName] as AgentType;
    return { typeName, type, tools: toolsOf(type, parentTools) };
  };
  return {
    ...delegateSpec(types, terse),
    effects: "execute",
    delegatedEffects: ({ type }) =>
      choose(type).tools.every(({ effects }) => effects === "read") ? "read" : "execute",
    run: ({ goal, files = [], type }, { signal }) =>
      runChild({ goal: goal as string, files: files as string[], ...choose(type) }, signal),
  };
}

export function delegateSpec(types: Readonly<Record<string, AgentType>>, terse: boolean = true): ToolSpec {
  const properties = {
    goal: { type: "string" },
    files: { type: "array", items: { type: "string" } },
    type: { type: "string", enum: Object.keys(types) },
  };
  return {
    name: DELEGATE_TOOL,
    description: terse ? "Hand a big subtask to a helper agent." : describeTypes(types),
    schema: { type: "object", properties, required: ["goal"] },
  };
}

function describeTypes(types: Readonly<Record<string, AgentType>>): string {
  const each = Object.entries(types).map(([name, { description, tools }]) => {
    const own = typeof tools === "string" ? `${tools} tools` : tools.join(", ");
    return `${name}${name === DEFAULT_AGENT_TYPE ? " (default)" : ""}: ${description ?? `has ${own}`}`;
  });
  return `Hand a big subtask to a helper agent, which sees only the goal. ${each.join("; ")}.`;
}
