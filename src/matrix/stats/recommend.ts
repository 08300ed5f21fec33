import { isDeepStrictEqual } from "node:util";
import { counted } from "../../core/text.js";
import type { ArmRecord, Cell, Results } from "../results.js";
import { differenceEstimate, type Estimate, mean } from "./intervals.js";
import { completeRows } from "./sample.js";
import { perTask } from "./summary.js";

/** Any arm is "not measurably worse" in a small enough sample, so one is recommended only if it can't lose more. */
const MAX_HIDDEN_LOSS = 0.2;

export interface Recommendation {
  /** The arms compared, which differ in their budget alone. */
  readonly among: readonly string[];
  /** Undefined where the sample can't tell. */
  readonly arm?: string;
  readonly text: string;
}

interface Score {
  readonly name: string;
  readonly shares: readonly number[];
  readonly success: number;
  readonly seconds: number;
}

export function recommend({ setup, cells }: Results): Recommendation[] {
  const alike = (a: ArmRecord, b: ArmRecord): boolean =>
    isDeepStrictEqual([a.engine, a.model, a.settings], [b.engine, b.model, b.settings]);
  const arms = setup.arms.filter(({ thinking }) => thinking !== null);
  const families = arms
    .filter((arm) => arms.find((other) => alike(arm, other)) === arm)
    .map((first) => arms.filter((arm) => alike(arm, first)).map(({ name }) => name))
    .filter((names) => names.length > 1);
  if (families.length > 0) return families.map((among) => ({ among, ...choose(score(among, cells)) }));
  return [{ among: [], text: "The sample can't tell which budget pays: no two arms differ in their budget alone." }];
}

/** On the tasks and seeds that every one of the arms has finished. */
function score(names: readonly string[], cells: readonly Cell[]): Score[] {
  const complete = completeRows(names, cells);
  return names.map((name) => {
    const paired = complete.filter(({ arm }) => arm === name);
    const shares = perTask(paired, ({ solved }) => Number(solved));
    return { name, shares, success: mean(shares), seconds: mean(perTask(paired, ({ wallMs }) => wallMs / 1000)) };
  });
}

function choose(scores: readonly Score[]): Omit<Recommendation, "among"> {
  const byCost = scores.toSorted((a, b) => a.seconds - b.seconds);
  const best = byCost.reduce((leader, each) => (each.success > leader.success ? each : leader));
  const count = best.shares.length;
  if (count === 0) return { text: "The sample can't tell which budget pays: no task has been run in every arm yet." };
  if (best.success === 0) return { text: "The sample can't tell which budget pays: no arm solved a task." };

  const lead = (a: Score, b: Score): Estimate =>
    differenceEstimate(a.shares.map((share, task) => share - (b.shares[task] ?? 0)));
  const pick = byCost.find((each) => lead(best, each).low <= 0) ?? best;
  const hiddenLoss = Math.max(...scores.filter((each) => each !== pick).map((each) => lead(each, pick).high));
  const figures = ({ success, seconds }: Score): string =>
    `${Math.round(success * 100)}% in ${seconds.toFixed(1)} s a task`;
  const standing =
    pick === best
      ? `"${pick.name}" solved the most (${figures(pick)})`
      : `"${pick.name}" (${figures(pick)}) is the cheapest that is not measurably worse than "${best.name}" (${figures(best)})`;
  const sample = counted(count, "task");
  const points = Math.max(0, Math.ceil(hiddenLoss * 100));
  if (hiddenLoss > MAX_HIDDEN_LOSS) {
    return {
      text: `The sample can't tell which budget pays: ${standing}, but on ${sample} it could be up to ${points} points behind another. Run more tasks.`,
    };
  }
  const bound = points > 0 ? `it is at most ${points} points behind any other` : "it is ahead of every other";
  return { arm: pick.name, text: `Use "${pick.name}": ${standing}. On ${sample} ${bound}, with 95% confidence.` };
}
