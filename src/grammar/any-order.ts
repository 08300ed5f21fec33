import { choice, type Expression, sequence, type Term } from "./expressions.js";
import type { Rules } from "./rules.js";

export interface Member {
  readonly body: Expression;
  readonly occurs: "once" | "optional" | "repeatedly";
}

// Remembering which of n members were written takes 2^n rules, so only this many are remembered.
const MAX_TRACKED_REQUIRED = 6;
const MAX_TRACKED = 4;

/** At most how many rules `anyOrder` adds for these. */
export function stateCount(members: readonly { required: boolean }[]): number {
  const required = Math.min(members.filter((member) => member.required).length, MAX_TRACKED_REQUIRED);
  return 2 ** Math.max(required, Math.min(members.length, MAX_TRACKED));
}

/** Members in any order. Those that are not tracked may repeat or be missing, which the validator then finds. */
export function anyOrder(rules: Rules, hint: string, members: readonly Member[], separator: Term): Expression {
  const required = members.filter((member) => member.occurs === "once").slice(0, MAX_TRACKED_REQUIRED);
  const optional = members.filter((member) => member.occurs === "optional");
  const tracked = [...required, ...optional.slice(0, Math.max(0, MAX_TRACKED - required.length))];
  const untracked = members.filter((member) => !tracked.includes(member)).map((member) => member.body);
  const loose = untracked.length > 0 ? [rules.add(`${hint}-other`, choice(untracked))] : [];
  const requiredMask = (1 << required.length) - 1;
  const states = new Map<number, Expression>();

  function options(written: number, lead: Term): Expression {
    const next = [
      ...tracked.flatMap(({ body }, index) =>
        written & (1 << index) ? [] : [sequence(body, after(written | (1 << index)))],
      ),
      ...loose.map((body) => sequence(body, after(written))),
    ];
    const more = next.length > 0 ? [sequence(lead, choice(next))] : [];
    return choice((written & requiredMask) === requiredMask ? [...more, ""] : more);
  }

  function after(written: number): Term {
    if (loose.length === 0 && written === (1 << tracked.length) - 1) return "";
    return rules.once(states, written, `${hint}-rest`, () => options(written, separator));
  }

  return options(0, "");
}
