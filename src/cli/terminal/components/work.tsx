import type { ReactNode } from "react";
import { formatBytes } from "../../../core/text.js";
import { printableLine } from "../../output/terminal-text.js";
import type { Parts } from "../parts.js";
import type { Activity } from "../state/activity.js";
import { screenLines } from "../text/cells.js";
import { duration } from "../text/messages.js";
import { cyan, dim, plain, yellow } from "../text/rows.js";
import { Lines } from "./rows.js";

const GAUGE_CELLS = 16;

interface Props extends Pick<Parts, "work" | "session"> {
  readonly unfolded: boolean;
  readonly width: number;
  readonly height: number;
}

/** What the model and its tools are doing, above the prompt. */
export function WorkLines({ work: { current }, session, unfolded, width, height }: Props): ReactNode {
  const { agent, narrator } = session;
  const { queued } = agent;
  const { activity, running, subagents } = narrator;
  const waiting = queued
    .slice(-1)
    .map((text) => dim(`queued (${queued.length}): ${printableLine(text.slice(0, width))}`));
  if (!current) return <Lines lines={waiting} />;

  const { phase } = activity;
  const doing = current.stop.signal.aborted
    ? yellow("stopping…")
    : phase === "waiting"
      ? `${current.label}…`
      : status(activity);
  const head = activity.attempt === undefined ? doing : `${dim(`attempt ${activity.attempt} ·`)} ${doing}`;
  const writes = phase === "thinking" || phase === "acting";
  const outputLines = Math.floor(height / running.size) - 1;
  const keys = phase === "thinking" ? "^N answer now  ^T think longer  ^O unfold  Esc stop" : "Esc stop";
  const details = [
    ...(writes ? lastLines(activity.tail, width, phase === "thinking" && !unfolded ? 1 : height) : []),
    ...[...running.values()].flatMap(({ row, output }) => [
      row.lead + row.text,
      ...lastLines(output, width, outputLines),
    ]),
    ...[...subagents.values()].flatMap(({ label, narrator: child, trace }) => [
      dim(`▸ ${label}: `) + status(child.activity),
      ...(unfolded ? trace.slice(-2).map(({ lead, text }) => dim("  │ ") + lead + text.split("\n", 1)[0]) : []),
    ]),
  ];
  return <Lines lines={[head, ...details.slice(-height), dim(keys), ...waiting]} />;
}

function status({ phase, done, total, secondsLeft, file, transfer }: Activity): string {
  if (phase === "waiting" || phase === "running") return `${phase}…`;
  if (phase === "acting" && file !== undefined) return `writing ${printableLine(file) || "a file"}, ${done} tokens`;
  if (!total) return `${phase} ${done} tokens`;
  const filled = Math.round(GAUGE_CELLS * Math.min(1, Math.max(0, done / total)));
  const gauge = cyan("█".repeat(filled)) + dim("░".repeat(GAUGE_CELLS - filled));
  if (phase === "fetching") return `${transfer} ${gauge} ${formatBytes(done)} of ${formatBytes(total)}`;
  return `${phase} ${gauge} ${done}/${total}${secondsLeft === undefined ? "" : `, ${duration(secondsLeft)} left`}`;
}

function lastLines(text: string, width: number, count: number): string[] {
  // A progress bar returns to the start of its line.
  const lines = screenLines(plain(text.replaceAll("\r", "\n")), width - 3).filter((line) => line.trim() !== "");
  return lines.slice(Math.max(0, lines.length - count)).map((line) => dim(`  ${line.trimEnd()}`));
}
