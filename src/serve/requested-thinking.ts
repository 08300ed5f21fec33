import { messageOf } from "../core/errors.js";
import { clip } from "../core/text.js";
import { parseThinking, type Thinking } from "../thinking/setting.js";
import { invalid } from "./errors.js";
import type { ChatRequest } from "./request.js";

/** Efforts that clients send, and that are not among curb's own words. */
const EFFORTS = new Map<string, Thinking>([
  ["none", "off"],
  ["minimal", 256],
  ["max", "xhigh"],
]);

/** Undefined where the request leaves the budget to the server. */
export function requestedThinking(request: ChatRequest): Thinking | undefined {
  const { thinking_budget_tokens: tokens, reasoning_effort: effort, chat_template_kwargs: template } = request;
  if (tokens !== undefined) return parseField("thinking_budget_tokens", tokens);
  if (effort !== undefined) return EFFORTS.get(effort) ?? parseField("reasoning_effort", effort);
  return template?.enable_thinking === false ? "off" : undefined;
}

function parseField(name: string, value: string | number): Thinking {
  try {
    return parseThinking(typeof value === "string" ? clip(value, 40) : value);
  } catch (error) {
    throw invalid(name, `${name}: ${messageOf(error)}`);
  }
}
