import type { Sampling } from "../core/sampling.js";
import { control, type Segment, untrusted } from "../core/segments.js";
import type { Preamble } from "../core/transcript.js";
import { namedCalls } from "./calls/named-calls.js";
import { systemTurn } from "./chatml.js";
import { declareWrapped } from "./declarations/json.js";
import { defineFamily, framed, outputIn } from "./framing.js";
import type { Frame, Profile } from "./profile.js";

const SYSTEM: Frame = ["[SYSTEM_PROMPT]", "[/SYSTEM_PROMPT]"];
const TOOLS: Frame = ["[AVAILABLE_TOOLS]", "[/AVAILABLE_TOOLS]"];
const USER: Frame = ["[INST]", "[/INST]"];
const RESULT: Frame = ["[TOOL_RESULTS]", "[/TOOL_RESULTS]"];
const BANNED = ["<s>", ...SYSTEM, ...TOOLS, ...USER, ...RESULT];
const ENDS_TEXT = ["[THINK]", "[/THINK]", "[TOOL_CALLS]"];
const SAMPLING: Sampling = { temperature: 0.15, topP: 0.95, topK: 0, minP: 0, presencePenalty: 0 };

/** These models reason only when the system prompt says so, in these words. */
const HOW_TO_THINK = `# HOW YOU SHOULD THINK AND ANSWER

First draft your thinking process (inner monologue) until you arrive at a response. Format your response using Markdown, and use LaTeX for any mathematical equations. Write both your thoughts and the response in the same language as the input.

Your thinking process must follow the template below:[THINK]Your thoughts or/and draft, like working through an exercise on scratch paper. Be as casual and as long as you want until you are confident to generate the response to the user.[/THINK]Here, provide a self-contained response.`;

function head({ system, tools }: Preamble, instruction: Segment[] = []): Segment[] {
  const list = untrusted(`[${tools.map(declareWrapped).join(", ")}]`);
  return [...systemTurn([instruction, system], SYSTEM), ...(tools.length > 0 ? framed(TOOLS, list) : [])];
}

export const MISTRAL: Profile = defineFamily({
  name: "mistral",
  dialect: "instruct",
  markers: [...BANNED, "</s>", ...ENDS_TEXT, "[ARGS]"],
  banned: BANNED,
  notInProse: ENDS_TEXT,
  bos: "<s>",
  head,
  framing: {
    user: USER,
    step: ["", "</s>"],
    results: ["", ""],
    result: outputIn(RESULT),
    openings: { thinking: "", disabled: "" },
  },
  calls: namedCalls("[TOOL_CALLS]", ["[ARGS]"]),
  sampling: () => SAMPLING,
});

export const MISTRAL_THINK: Profile = defineFamily({
  ...MISTRAL,
  dialect: "think",
  head: (preamble) => head(preamble, [control(HOW_TO_THINK)]),
  framing: { ...MISTRAL.framing, openings: { thinking: "", disabled: "[THINK][/THINK]" } },
  thought: {
    rule: "think",
    open: "[THINK]",
    close: "[/THINK]",
    without: ENDS_TEXT,
    pad: "",
    gap: "",
    closedByCall: true,
  },
  sampling: () => ({ ...SAMPLING, temperature: 0.7 }),
  // Its template drops the instruction when it is given a system prompt.
  differences: [[/# HOW YOU SHOULD THINK.*?self-contained response\.\n\n/s, ""]],
  byDefault: "[THINK]",
});
