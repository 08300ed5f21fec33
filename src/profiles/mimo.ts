import { taggedCalls } from "./calls/tagged-calls.js";
import {
  CHATML_FRAMING,
  HAS_FUNCTIONS,
  MAY_CALL,
  SHORT_FORMAT,
  systemTurn,
  THINKING,
  think,
  toolSection,
  turn,
} from "./chatml.js";
import { declareInXml } from "./declarations/xml.js";
import { defineFamily } from "./framing.js";
import type { Frame, Profile } from "./profile.js";
import { QWEN_XML } from "./qwen-think.js";

const END = "<|im_end|>";
const TOOLS: Frame = [
  `# Tools\n\n${MAY_CALL}\n\n${HAS_FUNCTIONS}\n\n`,
  `For each function call, output the function name and arguments in the following format:
<tool_call>
<function=example_function_name>
<parameter=example_parameter_1>value_1</parameter>
</function>
</tool_call>`,
];

export const MIMO: Profile = defineFamily({
  ...QWEN_XML,
  dialect: "mimo",
  head: ({ system, tools }) => systemTurn([system, toolSection(TOOLS, tools, declareInXml)], turn("system", END)),
  thought: think("", ""),
  framing: {
    ...CHATML_FRAMING,
    user: turn("user", END),
    step: turn("assistant", END),
    results: turn("tool", `\n${END}`),
    openings: { thinking: "<think>", disabled: "<think></think>" },
  },
  calls: taggedCalls({
    name: ["\n<function=", ">\n"],
    key: ["<parameter=", ">"],
    valueEnd: "</parameter>",
    afterValue: "\n",
    end: "</function>\n",
  }),
  sampling: () => THINKING,
  differences: SHORT_FORMAT,
});
