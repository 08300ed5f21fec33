import type { Sampling } from "../core/sampling.js";
import { JSON_CALLS } from "./calls/json-calls.js";
import { XML_CALLS } from "./calls/xml-calls.js";
import { type ChatMlFamily, chatMlProfile } from "./chatml.js";
import { jsonSystemTurn, smolLm3SystemTurn, xmlSystemTurn } from "./chatml-system.js";
import type { Profile } from "./profile.js";

// Qwen suggests a presence penalty for chat without thought. It is left at 0: an edit must repeat a file's text.
const THINKING: Sampling = { temperature: 0.6, topP: 0.95, topK: 20, minP: 0, presencePenalty: 0 };
export const NOT_THINKING: Sampling = { ...THINKING, temperature: 0.7, topP: 0.8 };

function qwenThink(gap: string, rest: Pick<ChatMlFamily, "dialect" | "calls" | "systemTurn" | "sampling">): Profile {
  return chatMlProfile({
    name: "qwen-think",
    thought: { rule: "think", open: "", close: "</think>", gap, closedByCall: true },
    opening: (prelude) => (prelude === "disabled" ? `<think>\n\n</think>${gap}` : "<think>\n"),
    ...rest,
  });
}

const qwenSampling: Profile["sampling"] = (prelude) => (prelude === "disabled" ? NOT_THINKING : THINKING);

export const QWEN_JSON: Profile = qwenThink("\n\n", {
  dialect: "json",
  calls: JSON_CALLS,
  systemTurn: jsonSystemTurn,
  sampling: qwenSampling,
});

export const QWEN_XML: Profile = qwenThink("\n\n", {
  dialect: "xml",
  calls: XML_CALLS,
  systemTurn: xmlSystemTurn,
  sampling: qwenSampling,
});

const SMOLLM3_FORMAT = qwenThink("\n", {
  dialect: "smollm3",
  calls: JSON_CALLS,
  systemTurn: smolLm3SystemTurn,
  // At its makers' 0.6 it often picks a tool at random.
  sampling: () => ({ ...THINKING, temperature: 0.2 }),
});

export const SMOLLM3: Profile = {
  ...SMOLLM3_FORMAT,
  // Given more, it follows a read with a guessed edit and a placeholder write, whatever the prompt says.
  maxCalls: 1,
  // The token opens a call format for Python tools, which would end the turn as prose.
  markers: [...SMOLLM3_FORMAT.markers, "<code>"],
  banned: [...SMOLLM3_FORMAT.banned, "<code>"],
};
