import type { NoticeEvent } from "../../core/progress.js";
import type { PreludeVariant } from "../../core/transcript.js";
import { planThinking, type StepConditions } from "../../thinking/plan.js";
import type { Budget } from "../../thinking/setting.js";

/** What a step asks of the server's thinking. */
export interface ChatPlan {
  readonly variant: PreludeVariant;
  readonly budget: number | null;
  /** `enable_thinking` and `thinking_budget_tokens`, or neither where the user chose none. */
  readonly sent?: { readonly enabled: boolean; readonly tokens: number };
  /** A thought longer than this was not held. */
  readonly overrunAt: number;
}

/** The server counts against the budget the line breaks around a thought, which never show as part of it. */
const UNSEEN_THOUGHT_TOKENS = 3;
/** Room for the operator's --reasoning-budget-message, which the server adds to a thought that it ends. */
const CLOSING_TOKENS = 48;

type Conditions = Omit<StepConditions, "thinking"> & { readonly thinking: Budget | undefined };

export function planChat({ thinking, ...conditions }: Conditions, thinkingSwitch: boolean): ChatPlan {
  if (thinking === undefined) return { variant: "unbounded", budget: null, overrunAt: Infinity };
  const { variant, budget, budgetBackstop, roomBackstop } = planThinking({ ...conditions, thinking });
  if (variant === "disabled") {
    // Where the prompt opens the thought anyway, the server takes the line break after the tag for the close that a
    // budget of 0 forces, and the thought runs free. A budget of 1 is spent on that line break instead.
    return { variant, budget, sent: { enabled: false, tokens: thinkingSwitch ? 0 : 1 }, overrunAt: CLOSING_TOKENS };
  }
  // Unbounded is all the room there is: -1 would inherit the operator's cap, or else leave the action no room.
  return { variant, budget, sent: { enabled: true, tokens: budget ?? roomBackstop }, overrunAt: budgetBackstop };
}

/** The server doesn't say that it ended a thought, so this goes by the count. */
export function wasCut({ sent }: ChatPlan, thoughtTokens: number): boolean {
  return sent?.enabled === true && thoughtTokens + UNSEEN_THOUGHT_TOKENS >= sent.tokens;
}

/** Says once each, for a model and its forks, that the server does not think as it is asked to. */
export class BudgetWarnings {
  #overrunTold = false;
  #silenceMatters = true;

  *duringThought({ overrunAt, budget }: ChatPlan, thoughtTokens: number): Generator<NoticeEvent> {
    // A model that has thought once may skip a step's thought by choice.
    this.#silenceMatters = false;
    if (this.#overrunTold || thoughtTokens <= overrunAt) return;
    this.#overrunTold = true;
    yield warning(
      `The thought has overrun its budget of ${budget} tokens: this server does not hold it. Use a current llama-server, with no proxy that drops "thinking_budget_tokens", or --engine server.`,
    );
  }

  *afterStep({ sent }: ChatPlan): Generator<NoticeEvent> {
    if (!sent?.enabled || !this.#silenceMatters) return;
    this.#silenceMatters = false;
    yield warning(
      "Thinking was asked for and none came: the model doesn't reason, or the server can't tell its thought from its answer. Check its chat template, or pass --thinking off.",
    );
  }
}

function warning(message: string): NoticeEvent {
  return { type: "notice", level: "warning", message };
}
