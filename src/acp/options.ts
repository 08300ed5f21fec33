import type { SessionConfigOption, SessionMode, SessionModeState } from "@agentclientprotocol/sdk";
import { type Agent, MODES, type Mode } from "../agent/agent.js";
import { UsageError } from "../core/errors.js";
import { budgetFor, parseThinking, type Thinking } from "../thinking/setting.js";

export const MODE = "mode";
const THOUGHT_LEVEL = "thought_level";

/** The ids are those that editors know from other agents. */
const SESSION_MODES: Readonly<Record<Mode, SessionMode>> = {
  ask: { id: "default", name: "Ask", description: "Changes files and runs commands, with your permission" },
  "accept-edits": {
    id: "acceptEdits",
    name: "Accept edits",
    description: "Changes files unasked, and asks for commands",
  },
  sandbox: { id: "sandbox", name: "Sandbox", description: "Changes files and runs commands unasked, in the sandbox" },
  plan: { id: "plan", name: "Plan", description: "Only reads, and answers with a plan" },
};
const OFFERED = MODES.map((mode) => SESSION_MODES[mode]);

const SIZED_LEVELS = ["low", "on", "medium", "high", "xhigh"] as const;
const LEVELS: readonly (readonly [Thinking, string])[] = [
  ["off", "No thought"],
  ...SIZED_LEVELS.map((level) => [level, `Up to ${budgetFor(level, [], 0)} tokens a step`] as const),
  ["auto", "A budget that suits the context size"],
  ["adaptive", "Short, and longer after a failure"],
  ["unbounded", "No limit"],
];

export function modesOf(agent: Agent): SessionModeState {
  return { currentModeId: SESSION_MODES[agent.mode].id, availableModes: OFFERED };
}

export function editorOptionsOf(agent: Agent): SessionConfigOption[] {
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
      options: OFFERED.map(({ id, name, description }) => ({ value: id, name, description })),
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
export async function changeOption(agent: Agent, id: string, value: string): Promise<void> {
  const mode = MODES.find((each) => SESSION_MODES[each].id === value);
  if (id === THOUGHT_LEVEL) agent.thinking = parseThinking(value);
  else if (id !== MODE)
    throw new UsageError(`There is no option ${JSON.stringify(id)}: use ${MODE} or ${THOUGHT_LEVEL}.`);
  else if (mode) await agent.setMode(mode);
  else
    throw new UsageError(
      `There is no mode ${JSON.stringify(value)}: use ${OFFERED.map((each) => each.id).join(", ")}.`,
    );
}
