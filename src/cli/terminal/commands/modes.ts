import type { Thinking } from "../../../thinking/setting.js";
import type { SlashCommand } from "./command.js";

export const thinking: SlashCommand = {
  argument: "VALUE",
  about: "set the budget: 800, 20s, low, off…",
  run({ screen, session }, value) {
    if (value) session.thinking = value as Thinking;
    screen.note(`Thinking is ${session.thinking}${value ? " from the next step" : ""}.`);
  },
};

export const plan: SlashCommand = {
  about: "only tools that read, on or off",
  run({ screen, session: { agent } }) {
    agent.plan = !agent.plan;
    screen.note(agent.plan ? "Plan mode is on: only tools that read. /plan ends it." : "Plan mode is off.");
  },
};
