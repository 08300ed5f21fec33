import { REPLY_TOOL, type ToolSpec } from "../core/calls.js";

/** Only a spec: the loop handles a reply itself. */
export const replySpec: ToolSpec = {
  name: REPLY_TOOL,
  description: "Give the final answer.",
  schema: { type: "object", properties: { text: { type: "string" } }, required: ["text"] },
};
