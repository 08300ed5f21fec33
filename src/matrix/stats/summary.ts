import type { Cell, Metrics, Results } from "../results.js";
import { type Estimate, mean, shareEstimate, timeEstimate } from "./intervals.js";
import { sampleOf } from "./sample.js";

export interface ArmSummary {
  readonly name: string;
  readonly cells: readonly Cell[];
  readonly success: Estimate;
  /** Of a cell, solved or not. */
  readonly seconds: Estimate;
}

/** The arms that have cells, on the same tasks. */
export function summarizeArms(results: Results): ArmSummary[] {
  const { cells } = sampleOf(results);
  return results.setup.arms.flatMap(({ name }) => {
    const own = cells.filter(({ arm }) => arm === name);
    if (own.length === 0) return [];
    const success = shareEstimate(perTask(own, ({ solved }) => Number(solved)));
    return { name, cells: own, success, seconds: timeEstimate(perTask(own, ({ wallMs }) => wallMs / 1000)) };
  });
}

/** One mean a task, in the order of their names. Seeds of one task are not independent, so tasks are the sample. */
export function perTask(cells: readonly Cell[], measure: (cell: Cell) => number): number[] {
  const names = [...new Set(cells.map(({ task }) => task))].sort();
  return names.map((name) => mean(cells.filter(({ task }) => task === name).map(measure)));
}

/** Null for an arm that doesn't report it. */
export function meanOf({ cells }: ArmSummary, metric: keyof Metrics): number | null {
  return cells.some((cell) => cell[metric] === null) ? null : mean(perTask(cells, (cell) => cell[metric] ?? 0));
}
