import { type ReactNode, useEffect } from "react";
import { printableLine } from "../../output/terminal-text.js";
import type { Parts } from "../parts.js";
import { dim, magenta, yellow } from "../text/rows.js";
import { Lines } from "./rows.js";

/** A job's end is no event, so it is looked for this often. */
const JOB_POLL_MS = 1000;

export function Footer({ screen, session }: Pick<Parts, "screen" | "session">): ReactNode {
  const { agent, model, thinking, narrator, check } = session;
  const { jobs } = agent;
  useEffect(() => {
    if (jobs.length > 0) screen.redraw(JOB_POLL_MS);
  });
  const { contextUsed, tokensPerSecond: speed } = narrator.activity;
  const facts = [
    `thinking ${thinking}`,
    contextUsed === undefined ? "/help for keys" : `context ${contextUsed}/${model.contextSize}`,
    ...(speed ? [`${speed.toFixed(speed < 100 ? 1 : 0)} tok/s`] : []),
    ...(check ? [`check ${printableLine(check, screen.width)}`] : []),
  ];
  const mode = agent.mode === "ask" ? "" : magenta(agent.mode.replace("-", " ")) + dim(" · ");
  const running = jobs.map(({ id, command }) => `job %${id} ${printableLine(command, screen.width)}`).join(" · ");
  const lines = [running && magenta(running), mode + dim(facts.join(" · ")), screen.hint && yellow(screen.hint)];
  return <Lines lines={lines.filter((line): line is string => Boolean(line))} />;
}
