import { systemTurn, toolSection, turn, xmlFormat } from "./chatml.js";
import { defineFamily, outputIn } from "./framing.js";
import { PLAIN_XML } from "./plain.js";
import type { Frame, Profile } from "./profile.js";
import { qwenThink } from "./qwen-think.js";

const REASONER = qwenThink("\n");
const TOOLS: Frame = ["# Tools\n\nYou have access to the following functions in JSONSchema format:\n\n", xmlFormat()];

export const STEP_FUN: Profile = defineFamily({
  ...PLAIN_XML,
  ...REASONER,
  dialect: "step",
  formerId: "qwen-think:xml",
  head: ({ system, tools }) => systemTurn([system, toolSection(TOOLS, tools)]),
  framing: {
    ...REASONER.framing,
    results: turn("tool_response"),
    betweenResults: "",
    result: outputIn(["<tool_response>", "</tool_response>"]),
    spacing: { afterProse: "", separator: "" },
  },
});
