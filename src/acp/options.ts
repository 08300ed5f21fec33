import type { SessionConfigOption, SessionModeState } from "@agentclientprotocol/sdk";
import type { Agent } from "../agent/agent.js";
import { UsageError } from "../core/errors.js";
import { budgetFor, parseThinking, type Thinking } from "../thinking/setting.js";

export const MODE = "mode";
const THOUGHT_LEVEL = "thought_level";

const MODES = [
  { id: "default", name: "Default", description: "Changes files and runs commands, with your permission" },
  { id: "plan", name: "Plan", description: "Only reads, and answers with a plan" },
];

const SIZED_LEVELS = ["low", "on", "medium", "high", "xhigh"] as const;
const LEVELS: readonly (readonly [Thinking, string])[] = [
  ["off", "No thought"],
  ...SIZED_LEVELS.map((level) => [level, `Up to ${budgetFor(level, [], 0)} tokens a step`] as const),
  ["auto", "A budget that suits the context size"],
  ["adaptive", "Short, and longer after a failure"],
  ["unbounded", "No limit"],
];

export function modesOf(agent: Agent): SessionModeState {
  return { currentModeId: agent.plan ? "plan" : "default", availableModes: MODES };
}

export function optionsOf(agent: Agent): SessionConfigOption[] {
  const current = agent.thinking ?? "on";
  const levels = LEVELS.some(([level]) => level === current)
    ? LEVELS
    : [[current, "Your own budget"] as const, ...LEVELS];
  return [
    {
      id: MODE,
      category: MODE,
      name: "Mode",
      type: "select",
      currentValue: modesOf(agent).currentModeId,
      options: MODES.map(({ id, ...rest }) => ({ value: id, ...rest })),
    },
    {
      id: THOUGHT_LEVEL,
      category: THOUGHT_LEVEL,
      name: "Thinking",
      type: "select",
      currentValue: String(current),
      options: levels.map(([level, description]) => ({ value: String(level), name: String(level), description })),
    },
  ];
}

/** Applies from the next step, also in the middle of a turn. */
export function changeOption(agent: Agent, id: string, value: string): void {
  if (id === THOUGHT_LEVEL) agent.thinking = parseThinking(value);
  else if (id !== MODE)
    throw new UsageError(`There is no option ${JSON.stringify(id)}: use ${MODE} or ${THOUGHT_LEVEL}.`);
  else if (MODES.some((mode) => mode.id === value)) agent.plan = value === "plan";
  else throw new UsageError(`There is no mode ${JSON.stringify(value)}: use default or plan.`);
}
