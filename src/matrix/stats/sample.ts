import { counted } from "../../core/text.js";
import type { Cell, Results } from "../results.js";

/** The cells whose task and seed each of the arms has finished. */
export function completeRows(arms: readonly string[], cells: readonly Cell[]): Cell[] {
  const rowOf = ({ task, seed }: Cell): string => `${seed} ${task}`;
  const finished = arms.map((name) => new Set(cells.filter(({ arm }) => arm === name).map(rowOf)));
  return cells.filter((cell) => arms.includes(cell.arm) && finished.every((rows) => rows.has(rowOf(cell))));
}

export interface Sample {
  readonly cells: readonly Cell[];
  /** Says what the figures rest on. */
  readonly note: string;
}

/** What the table and the charts count. An arm that has met only the easy tasks so far must not look the best. */
export function sampleOf({ setup, cells }: Results): Sample {
  const names = setup.arms.map(({ name }) => name);
  const begun = names.filter((name) => cells.some(({ arm }) => arm === name));
  const complete = completeRows(begun, cells);
  if (complete.length === 0)
    return { cells, note: "No task has been run in every arm, so the arms can't be compared." };
  const tasks = new Set(complete.map(({ task }) => task)).size;
  const rest = cells.length - complete.length;
  const sentences = [
    `${counted(tasks, "task")}, ${counted(complete.length / begun.length, "cell")} an arm.`,
    rest > 0 && `Left out until every arm has run them: ${counted(rest, "cell")}.`,
    begun.length < names.length && `Not run yet: ${names.filter((name) => !begun.includes(name)).join(", ")}.`,
  ];
  return { cells: complete, note: sentences.filter(Boolean).join(" ") };
}
