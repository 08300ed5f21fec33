import type { ReactNode } from "react";
import { oneLine } from "../../output/terminal-text.js";
import type { Activity } from "../state/activity.js";
import type { Conversation } from "../state/conversation.js";
import { callRow } from "../text/calls.js";
import { screenLines } from "../text/cells.js";
import { duration } from "../text/messages.js";
import { cyan, dim, plain, yellow } from "../text/rows.js";
import { Lines } from "./rows.js";

const GAUGE_CELLS = 16;

interface Props {
  readonly conversation: Conversation;
  readonly unfolded: boolean;
  readonly width: number;
  readonly height: number;
}

/** What the model and its tools are doing, above the prompt. */
export function WorkLines({ conversation, unfolded, width, height }: Props): ReactNode {
  const { work, agent, narrator } = conversation;
  const { queued } = agent;
  const { activity, running, subagents } = narrator;
  const waiting = queued.slice(-1).map((text) => dim(`queued (${queued.length}): ${oneLine(text.slice(0, width))}`));
  if (!work) return <Lines lines={waiting} />;

  const { phase } = activity;
  const head = work.stop.signal.aborted
    ? yellow("stopping…")
    : phase === "waiting"
      ? `${work.label}…`
      : status(activity);
  const keys = phase === "thinking" ? "^N answer now  ^T think longer  ^O unfold  Esc stop" : "Esc stop";
  const details = [
    ...tail(activity, width - 3, phase === "thinking" && !unfolded ? 1 : height),
    ...running.map(callRow).map(({ lead, text }) => lead + text),
    ...[...subagents.values()].flatMap(({ label, narrator: child, trace }) => [
      dim(`▸ ${label}: `) + status(child.activity),
      ...(unfolded ? trace.slice(-2).map(({ lead, text }) => dim("  │ ") + lead + text.split("\n", 1)[0]) : []),
    ]),
  ];
  return <Lines lines={[head, ...details.slice(-height), dim(keys), ...waiting]} />;
}

function status({ phase, done, total, secondsLeft }: Activity): string {
  if (phase === "waiting" || phase === "running") return `${phase}…`;
  if (!total) return `${phase} ${done} tokens`;
  const filled = Math.round(GAUGE_CELLS * Math.min(1, Math.max(0, done / total)));
  const gauge = cyan("█".repeat(filled)) + dim("░".repeat(GAUGE_CELLS - filled));
  return `${phase} ${gauge} ${done}/${total}${secondsLeft === undefined ? "" : `, ${duration(secondsLeft)} left`}`;
}

/** An action is shown as it is written: whether it is a reply or a note shows only at its end. */
function tail({ phase, tail: text }: Activity, width: number, height: number): string[] {
  if (phase !== "thinking" && phase !== "acting") return [];
  const readable = plain(phase === "acting" ? text.replaceAll("\\n", "\n") : text);
  const lines = screenLines(readable, width).filter((line) => line.trim() !== "");
  return lines.slice(-height).map((line) => dim(`  ${line.trimEnd()}`));
}
