import { messageOf } from "../../core/errors.js";
import { clip } from "../../core/text.js";
import { MAX_BUDGET, MIN_BUDGET, parseThinking, type Thinking } from "../../thinking/setting.js";
import { invalid } from "../errors.js";

/** Efforts that clients send, and that are not among curb's own words. */
const EFFORTS = new Map<string, Thinking>([
  ["none", "off"],
  ["minimal", 256],
  ["max", "xhigh"],
]);

export function effortBudget(param: string, effort: string | null | undefined): Thinking | undefined {
  return effort ? (EFFORTS.get(effort) ?? parseField(param, effort)) : undefined;
}

/** As llama-server takes it: 0 is no thought, and -1 leaves the budget to the server. */
export function tokenBudget(param: string, tokens: number | string | null | undefined): Thinking | undefined {
  if (typeof tokens === "string") return parseField(param, tokens);
  if (typeof tokens !== "number" || tokens < 0) return undefined;
  return tokens === 0 ? "off" : Math.min(Math.max(Math.trunc(tokens), MIN_BUDGET), MAX_BUDGET);
}

function parseField(param: string, value: string): Thinking {
  try {
    return parseThinking(clip(value, 40));
  } catch (error) {
    throw invalid(param, `${param}: ${messageOf(error)}`);
  }
}
