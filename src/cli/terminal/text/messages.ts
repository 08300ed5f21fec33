import type { LlmCompletionEvent } from "../../../core/events.js";
import { clip, counted } from "../../../core/text.js";
import { type Entry, replyOf } from "../../../core/transcript.js";
import type { ModelInfo } from "../../../models/model.js";
import { printableLine } from "../../output/terminal-text.js";
import { markdownRows } from "./markdown.js";
import { type Block, bold, cyan, dim, foldedLines, indented, italic, magenta, plainProse, type Row } from "./rows.js";

const RECAP_MESSAGES = 6;
const RECAP_CHARS = 300;

export function userBlock(text: string): Block {
  const lines = plainProse(text).trim().split("\n");
  const toRow = (line: string, index: number): Row => ({ lead: index === 0 ? cyan("> ") : "  ", text: bold(line) });
  return { ...foldedLines(lines, { kept: 10, chars: 1000 }, toRow), gap: true };
}

export function replyBlock(text: string, width: number): Block {
  return { rows: indented("  ", markdownRows(text, width - 2)), gap: true };
}

export function noteBlock(text: string): Block {
  return { rows: [{ lead: magenta("  note: "), text: italic(plainProse(text).trim()) }] };
}

export function thoughtBlock({ reasoningTokens, budget, cut, durationMs }: LlmCompletionEvent, thought: string): Block {
  const used = budget === null ? counted(reasoningTokens, "token") : `${reasoningTokens}/${budget} tokens`;
  const text = dim(`thought ${used}${cut ? ", cut" : ""}; step took ${duration(durationMs / 1000)}`);
  return {
    rows: [{ lead: dim("▸ "), text }],
    unfolded: [
      { lead: dim("▾ "), text },
      { lead: "  ", text: dim(plainProse(thought).trim()) },
    ],
  };
}

interface Opening {
  readonly model: ModelInfo;
  readonly workspace: string;
  readonly sessionId: string;
}

export function openingBlocks(opening: Opening, entries: readonly Entry[], width: number): Block[] {
  const { model, workspace, sessionId } = opening;
  const session = `${entries.length > 0 ? "resumed" : "new"} session ${sessionId}`;
  const rows = [
    { lead: bold(cyan("curb  ")), text: `${printableLine(model.name)} ${dim(`(${printableLine(model.backend)})`)}` },
    { lead: "      ", text: dim(`${printableLine(workspace)}\n${session}`) },
  ];
  return [{ rows, gap: true }, ...recapBlocks(entries, width)];
}

/** The end of a resumed conversation: what the user said and the model replied. */
function recapBlocks(entries: readonly Entry[], width: number): Block[] {
  const messages = entries.flatMap((entry) => {
    const text = entry.role === "user" ? entry.text : replyOf(entry);
    return text ? [{ role: entry.role, text }] : [];
  });
  const left = messages.length - RECAP_MESSAGES;
  return [
    ...(left > 0 ? [{ rows: [{ lead: "", text: dim(`… ${counted(left, "earlier message")}`) }] }] : []),
    ...messages
      .slice(-RECAP_MESSAGES)
      .map(({ role, text }) =>
        role === "user" ? userBlock(printableLine(text, RECAP_CHARS)) : replyBlock(clip(text, RECAP_CHARS), width),
      ),
  ];
}

export function duration(seconds: number): string {
  const whole = Math.ceil(seconds);
  return whole < 60 ? `${whole}s` : `${Math.floor(whole / 60)}m${String(whole % 60).padStart(2, "0")}s`;
}
