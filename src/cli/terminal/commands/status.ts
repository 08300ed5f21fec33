import { tableBlock } from "../text/rows.js";
import type { SlashCommand } from "./command.js";

export const status: SlashCommand = {
  about: "show the model, settings, jobs and skills",
  run({ screen, session }) {
    const { agent, model, narrator, skills } = session;
    const { yes } = session.start.config;
    const used = narrator.activity.contextUsed;
    const granted = [yes && "--yes", agent.mode === "sandbox" && "the sandbox"].filter(Boolean).join(" and ");
    const asked = `${agent.mode === "accept-edits" ? "edits are accepted; commands " : ""}ask, unless a rule allows them`;
    const list = (items: readonly string[]): string => items.join(", ") || "none";
    const rows = [
      ["model", `${model.name} (${model.backend})`],
      ["engine", `${model.engine}, profile ${model.profile}, scaffold ${agent.scaffold}`],
      ["thinking", String(session.thinking)],
      ["context", `${used === undefined ? "" : `${used} of `}${model.contextSize} tokens`],
      ["workspace", session.workspace],
      ["session", agent.sessionId],
      ["changes", agent.plan ? "none: plan mode" : granted ? `allowed by ${granted}` : asked],
      ["check", session.check ?? "none"],
      ["jobs", list(agent.jobs.map(({ id, command }) => `%${id} ${command}`))],
      ["tools", list(agent.transcript.preamble.tools.map(({ name }) => name))],
      ["skills", list(skills.map(({ name }) => `/${name}`))],
    ];
    screen.print(tableBlock(rows, 11));
  },
};
