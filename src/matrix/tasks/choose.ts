import { UsageError } from "../../core/errors.js";
import { compareText, counted, digestOf } from "../../core/text.js";
import { prove } from "./prove.js";
import type { Candidate, Task } from "./task.js";

export type IdRange = readonly [first: number, last: number];

export interface Selection {
  /** Keeps these of the tasks that have numbers, and all that have none. */
  readonly ids?: readonly IdRange[];
  readonly draw?: number;
  readonly drawSeed?: number;
}

interface Hooks {
  readonly signal: AbortSignal;
  readonly warn: (message: string) => void;
}

/** From a text such as "0-79,85". Undefined if it is not of that form. */
export function parseIds(text: string): IdRange[] | undefined {
  const ranges = text.split(",").map((part): IdRange => {
    const [, first, last = first] = /^(\d+)(?:-(\d+))?$/.exec(part.trim()) ?? [];
    return [Number(first), Number(last)];
  });
  return ranges.every(([first, last]) => first <= last) ? ranges : undefined;
}

/** The candidates in the order in which they are tried. A larger draw with the same seed extends a smaller one. */
export function shortlist(all: readonly Candidate[], { ids, draw, drawSeed = 1 }: Selection): Candidate[] {
  const idOf = (candidate: Candidate): number => ("id" in candidate ? candidate.id : undefined) ?? Number.NaN;
  const isNamed = (each: Candidate): boolean =>
    !!ids?.some(([first, last]) => first <= idOf(each) && idOf(each) <= last);
  if (ids && !all.some(isNamed)) {
    throw new UsageError(
      "No task has one of these ids: give --tasks the folder of HumanEvalFix, and --ids in its range.",
    );
  }
  const kept = all.filter((each) => !ids || Number.isNaN(idOf(each)) || isNamed(each));
  if (draw === undefined) return kept;
  const lots = kept.map((candidate) => ({ candidate, lot: digestOf(`${drawSeed} ${candidate.name}`) }));
  return lots.sort((a, b) => compareText(a.lot, b.lot)).map(({ candidate }) => candidate);
}

/** Proves a set's tasks, no more than are needed. A draw takes only those of them whose visible test fails. */
export async function chooseTasks(listed: readonly Candidate[], { draw }: Selection, hooks: Hooks): Promise<Task[]> {
  const tasks: Task[] = [];
  for (const candidate of listed) {
    if (tasks.length === draw) break;
    const proof =
      "promptFor" in candidate ? await prove(candidate, draw !== undefined, hooks.signal) : { task: candidate };
    if (proof.flaw) hooks.warn(`${candidate.name} is left out: ${proof.flaw}`);
    if (proof.task) tasks.push(proof.task);
  }
  if (tasks.length === 0) throw new UsageError("None of the tasks can be used: choose others.");
  if (tasks.length < (draw ?? 0)) {
    throw new UsageError(`Only ${counted(tasks.length, "task")} can be drawn, not ${draw}: draw fewer, or from more.`);
  }
  return tasks;
}
