import type { Cell, Results } from "../results.js";
import { mean } from "../stats/intervals.js";

/** Arm by arm, since one may take ten times as long as another. Undefined before the first cell has ended. */
export function timeLeftMs({ setup, cells }: Results, lanesOf: (arm: string) => number): number | undefined {
  if (cells.length === 0) return undefined;
  const typicalMs = (sample: readonly Cell[]): number => mean(sample.map(({ wallMs }) => wallMs));
  return setup.arms.reduce((total, { name }) => {
    const own = cells.filter(({ arm }) => arm === name);
    const open = setup.tasks.length * setup.seeds.length - own.length;
    return total + (open * typicalMs(own.length > 0 ? own : cells)) / lanesOf(name);
  }, 0);
}
