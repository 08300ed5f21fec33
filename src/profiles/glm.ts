import { control } from "../core/segments.js";
import { taggedCalls } from "./calls/tagged-calls.js";
import { MAY_CALL, SIGNATURES, systemTurn, think, toolSection, UNWRAPPED_TOOLS } from "./chatml.js";
import { declareWrapped } from "./declarations/json.js";
import { defineFamily, outputIn } from "./framing.js";
import type { Frame, Profile } from "./profile.js";

const THOUGHT = think("", "");
const BANNED = ["[gMASK]", "<sop>", "<|system|>", "<|assistant|>", "<think>", "<tool_response>", "</tool_response>"];
const ENDS_A_STEP = ["<|user|>", "<|observation|>", "<|endoftext|>"];
const IN_A_CALL = ["</tool_call>", "<arg_key>", "</arg_key>", "<arg_value>", "</arg_value>"];

const SYSTEM: Frame = ["<|system|>", ""];
const TOOLS: Frame = [
  `\n# Tools\n\n${MAY_CALL}\n\n${SIGNATURES}\n`,
  `For each function call, output the function name and arguments within the following XML format:
<tool_call>{function-name}<arg_key>{arg-key-1}</arg_key><arg_value>{arg-value-1}</arg_value><arg_key>{arg-key-2}</arg_key><arg_value>{arg-value-2}</arg_value>...</tool_call>`,
];

export const GLM: Profile = defineFamily({
  name: "glm",
  dialect: "4.7",
  markers: [...BANNED, ...ENDS_A_STEP, ...THOUGHT.without, ...IN_A_CALL],
  banned: BANNED,
  notInProse: THOUGHT.without,
  head: ({ system, tools }) => [
    control("[gMASK]<sop>"),
    ...systemTurn([toolSection(TOOLS, tools, declareWrapped)], SYSTEM),
    ...systemTurn([system], SYSTEM),
  ],
  framing: {
    user: ["<|user|>", ""],
    step: ["<|assistant|>", ""],
    results: ["<|observation|>", ""],
    result: outputIn(["<tool_response>", "</tool_response>"]),
    openings: { thinking: "<think>", disabled: "</think>" },
  },
  thought: THOUGHT,
  calls: taggedCalls({ name: ["", ""], key: ["<arg_key>", "</arg_key><arg_value>"], valueEnd: "</arg_value>" }),
  sampling: () => ({ temperature: 0.7, topP: 1, topK: 0, minP: 0.01, presencePenalty: 0 }),
  // Later editions of its template leave the wrapper out.
  differences: [UNWRAPPED_TOOLS],
});
