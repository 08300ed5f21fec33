// What the ChatML families share. Fixed wording is wire format: the models were trained on exactly these words.
import type { ToolSpec } from "../core/calls.js";
import type { Sampling } from "../core/sampling.js";
import { control, joinSegments, type Segment, untrusted } from "../core/segments.js";
import type { ThoughtSyntax } from "../grammar/prelude.js";
import { declareBare } from "./declarations/json.js";
import { framed, outputIn } from "./framing.js";
import type { Difference, Family, Frame, Framing } from "./profile.js";

const BANNED = ["<|im_start|>", "<think>", "<tool_response>", "</tool_response>"];
const ENDS_TEXT = ["</think>", "<tool_call>"];

export const CHATML: Pick<Family, "markers" | "banned" | "notInProse"> = {
  markers: [...BANNED, "<|im_end|>", "<|endoftext|>", "</think>", "<tool_call>", "</tool_call>"],
  banned: BANNED,
  notInProse: ENDS_TEXT,
};

export function turn(role: string, close: string = "<|im_end|>\n"): Frame {
  return [`<|im_start|>${role}\n`, close];
}

export const CHATML_FRAMING: Framing = {
  user: turn("user"),
  step: turn("assistant"),
  results: turn("user"),
  betweenResults: "\n",
  result: outputIn(["<tool_response>\n", "\n</tool_response>"]),
  openings: { thinking: "", disabled: "" },
};

/** A thought that the prompt opens with `<think>`. */
export function think(gap: string, pad: string = "\n"): ThoughtSyntax {
  return { rule: "think", open: "", close: "</think>", without: ENDS_TEXT, pad, gap, closedByCall: true };
}

// Qwen suggests a presence penalty for chat without thought. It is left at 0: an edit must repeat a file's text.
export const THINKING: Sampling = { temperature: 0.6, topP: 0.95, topK: 20, minP: 0, presencePenalty: 0 };
export const NOT_THINKING: Sampling = { ...THINKING, temperature: 0.7, topP: 0.8 };

export const MAY_CALL = "You may call one or more functions to assist with the user query.";
export const SIGNATURES = "You are provided with function signatures within <tools></tools> XML tags:";
export const JSON_FORMAT = `For each function call, return a json object with function name and arguments within <tool_call></tool_call> XML tags:
<tool_call>
{"name": <function-name>, "arguments": <args-json-object>}
</tool_call>`;
export const HAS_FUNCTIONS = "You have access to the following functions:";

/** Without the template's second example parameter and its reminders of the format, which the grammar enforces. */
export function xmlFormat(noun: string = "function"): string {
  return `If you choose to call a ${noun} ONLY reply in the following format with NO suffix:

<tool_call>
<function=example_function_name>
<parameter=example_parameter_1>
value_1
</parameter>
</function>
</tool_call>`;
}

export const SHORT_FORMAT: readonly Difference[] = [
  [/<parameter=example_parameter_2>.*?<\/parameter>\n/s, ""],
  [/\n\n<IMPORTANT>.*?<\/IMPORTANT>/s, ""],
];
export const UNWRAPPED_TOOLS: Difference = [/^\{"type": "function", "function": (.*)\}$/gm, "$1"];

/** The list of tools, between what introduces it and what explains a call. Empty without tools. */
export function toolSection(
  [before, after]: Frame,
  tools: readonly ToolSpec[],
  declare: (tool: ToolSpec) => string = declareBare,
): Segment[] {
  const list = ["<tools>", ...tools.map((tool) => declare(tool)), "</tools>"].join("\n");
  return tools.length > 0 ? [control(before), untrusted(list), control(`\n\n${after}`)] : [];
}

/** A turn of those paragraphs that aren't empty, or nothing. */
export function systemTurn(paragraphs: readonly (string | Segment[])[], frame: Frame = turn("system")): Segment[] {
  const present = paragraphs
    .filter((each) => each.length > 0)
    .map((each) => (typeof each === "string" ? [untrusted(each)] : each));
  return present.length > 0 ? framed(frame, ...joinSegments(present, "\n\n")) : [];
}
