import { untrusted } from "../core/segments.js";
import { CHATML_FRAMING, MAY_CALL, systemTurn, turn } from "./chatml.js";
import { declareWrapped } from "./declarations/json.js";
import { defineFamily, framed } from "./framing.js";
import { PLAIN_JSON } from "./plain.js";
import type { Frame, Profile } from "./profile.js";

const TOOLS: Frame = [
  `You are a function calling AI model. You are provided with function signatures within <tools></tools> XML tags. ${MAY_CALL} Don't make assumptions about what values to plug into functions. Here are the available tools: <tools> `,
  ` </tools>Use the following pydantic model json schema for each tool call you will make: {"properties": {"name": {"title": "Name", "type": "string"}, "arguments": {"title": "Arguments", "type": "object"}}, "required": ["name", "arguments"], "title": "FunctionCall", "type": "object"}}
For each function call return a json object with function name and arguments within <tool_call></tool_call> XML tags as follows:
<tool_call>
{"name": <function-name>, "arguments": <args-dict>}
</tool_call>`,
];

export const HERMES: Profile = defineFamily({
  ...PLAIN_JSON,
  dialect: "hermes",
  formerId: "plain:json",
  head: ({ system, tools }) => [
    ...systemTurn(tools.length > 0 ? [framed(TOOLS, untrusted(tools.map(declareWrapped).join("\n")))] : []),
    ...systemTurn([system]),
  ],
  framing: { ...CHATML_FRAMING, results: turn("tool", "<|im_end|>") },
  // Its template repeats a tool's arguments in its description, and leaves a brace unclosed.
  differences: [[/<tools> .*? <\/tools>/s, ""]],
  lendsCalls: false,
});
