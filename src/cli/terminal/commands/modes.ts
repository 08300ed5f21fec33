import { MODES } from "../../../agent/agent.js";
import { messageOf } from "../../../core/errors.js";
import type { Thinking } from "../../../thinking/setting.js";
import type { Parts } from "../parts.js";
import type { SlashCommand } from "./command.js";

export const thinking: SlashCommand = {
  argument: "VALUE",
  about: "set the budget: 800, 20s, low, off…",
  run({ screen, session }, value) {
    if (value) session.thinking = value as Thinking;
    screen.note(`Thinking is ${session.thinking}${value ? " from the next step" : ""}.`);
  },
};

/** A sandbox that can't start is passed over. */
export async function nextMode({ screen, session: { agent } }: Parts): Promise<void> {
  const next = MODES[(MODES.indexOf(agent.mode) + 1) % MODES.length] ?? "ask";
  await agent.setMode(next).catch((error: unknown) => {
    screen.warn(messageOf(error));
    return agent.setMode("plan");
  });
}

export const plan: SlashCommand = {
  about: "only tools that read, on or off",
  run({ screen, session: { agent } }) {
    agent.plan = !agent.plan;
    screen.note(agent.plan ? "Plan mode is on: only tools that read. /plan ends it." : "Plan mode is off.");
  },
};
