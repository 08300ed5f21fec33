import { JSON_CALLS } from "./calls/json-calls.js";
import { XML_CALLS } from "./calls/xml-calls.js";
import {
  CHATML,
  CHATML_FRAMING,
  HAS_FUNCTIONS,
  JSON_FORMAT,
  MAY_CALL,
  NOT_THINKING,
  SHORT_FORMAT,
  SIGNATURES,
  systemTurn,
  toolSection,
  UNWRAPPED_TOOLS,
  xmlFormat,
} from "./chatml.js";
import { defineFamily } from "./framing.js";
import type { Frame, Profile } from "./profile.js";

export const JSON_TOOLS: Frame = [`# Tools\n\n${MAY_CALL}\n\n${SIGNATURES}\n`, JSON_FORMAT];
export const XML_TOOLS: Frame = [`# Tools\n\n${HAS_FUNCTIONS}\n\n`, xmlFormat()];

export const PLAIN_JSON: Profile = defineFamily({
  ...CHATML,
  name: "plain",
  dialect: "json",
  head: ({ system, tools }) => systemTurn([system, toolSection(JSON_TOOLS, tools)]),
  framing: CHATML_FRAMING,
  calls: JSON_CALLS,
  sampling: () => NOT_THINKING,
  differences: [UNWRAPPED_TOOLS],
  lendsCalls: true,
});

export const PLAIN_XML: Profile = defineFamily({
  ...PLAIN_JSON,
  dialect: "xml",
  head: ({ system, tools }) => systemTurn([toolSection(XML_TOOLS, tools), system.trim()]),
  calls: XML_CALLS,
  differences: [UNWRAPPED_TOOLS, ...SHORT_FORMAT],
  lendsCalls: false,
});
