import type { PreludeVariant } from "../core/transcript.js";
import { type Budget, DEFAULT_BUDGET, isDuration, MAX_BUDGET } from "./setting.js";

/** With less room than this, a thought would be cut before it says anything. */
const CLAMP_FLOOR = 256;
const FRAMING_TOKENS = 16;
const SHORTEST_THOUGHT = 32;

export interface Margins {
  /** Tokens that the clamp keeps free after the thought. */
  readonly safetyMargin: number;
  /** Tokens that an action is sure to get, however long the thought. */
  readonly expectedOutput: number;
}

export interface StepConditions extends Margins {
  readonly thinking: Budget;
  readonly contextSize: number;
  readonly promptTokens: number;
  /** A cap on thought and action together. */
  readonly maxTokens?: number;
}

export interface ThinkingPlan {
  readonly variant: PreludeVariant;
  /** 0 when disabled, null when unbounded. */
  readonly budget: number | null;
  /** The count of thought tokens at which the budget is overrun, in text with few characters a token. */
  readonly budgetBackstop: number;
  /** The count of thought tokens at which only the action's room is left. */
  readonly roomBackstop: number;
}

export function planThinking(conditions: StepConditions): ThinkingPlan {
  const { thinking, contextSize, promptTokens, expectedOutput, maxTokens = Infinity } = conditions;
  const left = contextSize - promptTokens;
  const underCap = maxTokens - Math.min(expectedOutput, Math.ceil(maxTokens / 2)) - FRAMING_TOKENS;
  const roomBackstop = Math.min(left - expectedOutput - FRAMING_TOKENS, underCap);
  const room = left - actionRoom(conditions);
  const limits = { roomBackstop, budgetBackstop: Infinity };

  const wanted = inTokens(thinking);
  const fits = typeof wanted === "number" && wanted <= room;
  if (wanted === "off" || (room < CLAMP_FLOOR && !fits) || underCap < SHORTEST_THOUGHT)
    return { ...limits, variant: "disabled", budget: 0 };
  if (wanted === "unbounded") return { ...limits, variant: "unbounded", budget: null };

  const budget = Math.min(wanted, room, underCap);
  return { ...limits, variant: "bounded", budget, budgetBackstop: backstopFor(budget) };
}

export function backstopFor(budget: number): number {
  return Math.ceil(budget * 1.25) + 48;
}

/** The longest prompt that leaves a step its action and a useful thought. */
export function promptLimit(
  settings: Margins & { readonly thinking: Budget | undefined },
  contextSize: number,
): number {
  const wanted = inTokens(settings.thinking ?? DEFAULT_BUDGET);
  const useful = Math.max(CLAMP_FLOOR, Math.floor(contextSize / 8));
  const thought = wanted === "off" ? 0 : wanted === "unbounded" ? useful : Math.min(wanted, useful);
  return contextSize - actionRoom(settings) - thought;
}

/** For a time, the most that it may come to. */
function inTokens(budget: Budget): number | "off" | "unbounded" {
  return isDuration(budget) ? MAX_BUDGET : budget;
}

function actionRoom({ safetyMargin, expectedOutput }: Margins): number {
  return Math.max(safetyMargin, expectedOutput + FRAMING_TOKENS);
}
