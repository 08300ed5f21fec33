import { JSON_CALLS } from "./calls/json-calls.js";
import { XML_CALLS } from "./calls/xml-calls.js";
import { chatMlProfile } from "./chatml.js";
import { jsonSystemTurn, xmlSystemTurn } from "./chatml-system.js";
import type { Profile } from "./profile.js";
import { NOT_THINKING } from "./qwen-think.js";

const NO_THOUGHT = { name: "plain", opening: () => "", sampling: () => NOT_THINKING };

export const PLAIN_JSON: Profile = chatMlProfile({
  ...NO_THOUGHT,
  dialect: "json",
  calls: JSON_CALLS,
  systemTurn: jsonSystemTurn,
});

export const PLAIN_XML: Profile = chatMlProfile({
  ...NO_THOUGHT,
  dialect: "xml",
  calls: XML_CALLS,
  systemTurn: xmlSystemTurn,
});
