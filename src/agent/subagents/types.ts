import { readingForm, type Tool } from "../../tools/tool.js";

export interface AgentType {
  /** Tool names, `"read-only"` for all that only read, or `"all"`. */
  readonly tools: readonly string[] | "read-only" | "all";
  readonly maxSteps?: number;
  /** Tells the parent what the type is for. */
  readonly description?: string;
  /** Put before the goal. */
  readonly instructions?: string;
}

export const DEFAULT_AGENT_TYPE = "worker";
export const DEFAULT_CHILD_STEPS = 25;

export const BUILTIN_AGENT_TYPES: Readonly<Record<string, AgentType>> = {
  explorer: { tools: "read-only", maxSteps: 12, description: "only looks, and answers a question" },
  worker: { tools: "all", description: "has your tools" },
};

/** A type only ever picks from its parent's tools. */
export function toolsOf({ tools }: AgentType, parentTools: readonly Tool[]): Tool[] {
  if (tools === "all") return [...parentTools];
  if (tools === "read-only") return parentTools.flatMap((tool) => readingForm(tool) ?? []);
  return parentTools.filter(({ name }) => tools.includes(name));
}
