import type { ToolResult } from "../core/calls.js";
import { control, type Segment, untrusted } from "../core/segments.js";
import { type Entry, userText } from "../core/transcript.js";
import { GEMMA_CALLS } from "./calls/gemma-calls.js";
import { QUOTE, renderValue } from "./calls/gemma-values.js";
import { declareTool } from "./gemma-declarations.js";
import { MAX_CALLS, type Profile } from "./profile.js";
import { renderStep, type StepSyntax } from "./render-step.js";

const STEP: StepSyntax = {
  thought: { rule: "channel", open: "<|channel>thought\n", close: "<channel|>", gap: "", closedByCall: false },
  calls: GEMMA_CALLS,
  opening: (prelude) => (prelude === "disabled" ? "<|channel>thought\n<channel|>" : ""),
};

const BANNED = ["<bos>", "<|turn>", "<|think|>", "<|tool>", "<tool|>", "<tool_response|>"];
const ENDS_A_STEP = ["<turn|>", "<|tool_response>", "<eos>"];

export const GEMMA_CHANNEL: Profile = {
  name: "gemma-channel",
  dialect: "gemma",
  markers: [...BANNED, ...ENDS_A_STEP, "<|channel>", "<channel|>", GEMMA_CALLS.open, GEMMA_CALLS.close, QUOTE],
  banned: BANNED,
  grammarFile: "gemma-channel",
  proseRules: "prose",
  thought: STEP.thought,
  calls: GEMMA_CALLS,
  maxCalls: MAX_CALLS,
  sampling: () => ({ temperature: 1, topP: 0.95, topK: 64, minP: 0, presencePenalty: 0 }),

  // <|think|> stays under `off` too: it heads the prompt, so toggling it would lose the whole cache.
  renderPreamble: ({ system, tools }) => [
    control("<bos><|turn>system\n<|think|>\n"),
    untrusted(system.trim()),
    ...tools.flatMap(declareTool),
    control("<turn|>\n"),
  ],

  renderEntries: (entries, next) => [
    ...entries.flatMap((entry, index) => renderEntry(entry, entries[index - 1])),
    control(openModelTurn(entries.at(-1)) + STEP.opening(next)),
  ],
};

function renderEntry(entry: Entry, previous: Entry | undefined): Segment[] {
  if (entry.role === "results") return entry.results.flatMap(renderResult);
  if (entry.role === "assistant") return [control(openModelTurn(previous)), ...renderStep(entry, STEP)];
  const closeModelTurn = isInModelTurn(previous) ? "<turn|>\n" : "";
  return [control(`${closeModelTurn}<|turn>user\n`), untrusted(userText(entry)), control("<turn|>\n")];
}

function renderResult({ tool, output }: ToolResult): Segment[] {
  return [
    control("<|tool_response>"),
    untrusted(`response:${tool}`),
    ...renderValue({ value: output }),
    control("<tool_response|>"),
  ];
}

/** Steps and their results share one model turn. */
function isInModelTurn(entry: Entry | undefined): boolean {
  return entry?.role === "assistant" || entry?.role === "results";
}

function openModelTurn(previous: Entry | undefined): string {
  return isInModelTurn(previous) ? "" : "<|turn>model\n";
}
