import { CHATML, CHATML_FRAMING, systemTurn, toolSection } from "./chatml.js";
import { defineFamily } from "./framing.js";
import { JSON_TOOLS, PLAIN_JSON } from "./plain.js";
import type { Frame, Profile } from "./profile.js";

const turn = (role: string): Frame => [`<|im_start|>${role}<|im_sep|>`, "<|im_end|>"];

/** Phi-4 has no call format of its own, so it gets Qwen's. */
export const PHI: Profile = defineFamily({
  ...PLAIN_JSON,
  dialect: "phi-4",
  markers: [...CHATML.markers, "<|im_sep|>"],
  banned: [...CHATML.banned, "<|im_sep|>"],
  head: ({ system, tools }) => systemTurn([system, toolSection(JSON_TOOLS, tools)], turn("system")),
  framing: { ...CHATML_FRAMING, user: turn("user"), step: turn("assistant"), results: turn("user") },
});
