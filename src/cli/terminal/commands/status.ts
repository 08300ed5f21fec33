import { tableBlock } from "../text/rows.js";
import type { SlashCommand } from "./command.js";

export const status: SlashCommand = {
  about: "show the model, settings, jobs and skills",
  run({ screen, session }) {
    const { agent, model, narrator, skills } = session;
    const { yes, sandbox } = session.start.config;
    const used = narrator.activity.contextUsed;
    const granted = [yes && "--yes", sandbox && "the sandbox"].filter(Boolean).join(" and ");
    const list = (items: readonly string[]): string => items.join(", ") || "none";
    const rows = [
      ["model", `${model.name} (${model.backend})`],
      ["engine", `${model.engine}, profile ${model.profile}, scaffold ${agent.scaffold}`],
      ["thinking", String(session.thinking)],
      ["context", `${used === undefined ? "" : `${used} of `}${model.contextSize} tokens`],
      ["workspace", session.workspace],
      ["session", agent.sessionId],
      [
        "changes",
        agent.plan ? "none: plan mode" : granted ? `allowed by ${granted}` : "ask, unless a rule allows them",
      ],
      ["check", session.check ?? "none"],
      ["jobs", list(agent.jobs.map(({ id, command }) => `%${id} ${command}`))],
      ["tools", list(agent.transcript.preamble.tools.map(({ name }) => name))],
      ["skills", list(skills.map(({ name }) => `/${name}`))],
    ];
    screen.print(tableBlock(rows, 11));
  },
};
