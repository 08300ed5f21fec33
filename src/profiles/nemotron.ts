import { systemTurn, THINKING, think, toolSection } from "./chatml.js";
import { declareInXml } from "./declarations/xml.js";
import { defineFamily } from "./framing.js";
import { XML_TOOLS } from "./plain.js";
import type { Profile } from "./profile.js";
import { QWEN_CODER } from "./qwen-coder.js";
import { QWEN_XML } from "./qwen-think.js";

export const NEMOTRON: Profile = defineFamily({
  ...QWEN_XML,
  dialect: "nemotron",
  formerId: "qwen-think:xml",
  head: ({ system, tools }) =>
    systemTurn([system, toolSection(XML_TOOLS, tools, (tool) => declareInXml(tool, ["enum"], ["required"]))]),
  thought: think("\n"),
  framing: {
    ...QWEN_CODER.framing,
    openings: { thinking: "<think>\n", disabled: "<think></think>" },
    spacing: { afterProse: "\n", afterCalls: "\n" },
  },
  sampling: () => THINKING,
});

/** Granite 4.2 is Nemotron 3 with its tools in JSON. */
export const GRANITE: Profile = defineFamily({
  ...NEMOTRON,
  dialect: "granite",
  head: ({ system, tools }) => systemTurn([system, toolSection(XML_TOOLS, tools)]),
  sampling: () => ({ ...THINKING, temperature: 1 }),
});
