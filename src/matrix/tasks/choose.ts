import { UsageError } from "../../core/errors.js";
import { compareText, counted, digestOf } from "../../core/text.js";
import { prove } from "./prove.js";
import { type BenchTask, type BuildHooks, type Numbered, TaskFlaw, type UnprovedTask } from "./task.js";

export type IdRange = readonly [first: number, last: number];

export interface Selection {
  /** Keeps these of the tasks that have numbers, and all that have none. */
  readonly ids?: readonly IdRange[];
  /** Of the bugs that are patches, keeps those with at most this many hunks. */
  readonly hunks?: number;
  readonly draw?: number;
  readonly drawSeed?: number;
  /** How many commits to make tasks of. */
  readonly fromGit?: number;
}

interface Hooks extends BuildHooks {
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
export function shortlist(all: readonly UnprovedTask[], { ids, hunks, draw, drawSeed = 1 }: Selection): UnprovedTask[] {
  const isNamed = (id: number): boolean => !!ids?.some(([first, last]) => first <= id && id <= last);
  const named = ids ? narrowed(all, "id", isNamed, "No task has one of these ids: give --ids in a set's range.") : all;
  const kept = hunks
    ? narrowed(named, "hunks", (count) => count <= hunks, "No task has so few hunks: --hunks is for SWE-smith's bugs.")
    : [...named];
  if (draw === undefined) return kept;
  const lots = kept.map((candidate) => ({ candidate, lot: digestOf(`${drawSeed} ${candidate.name}`) }));
  return lots.sort((a, b) => compareText(a.lot, b.lot)).map(({ candidate }) => candidate);
}

/** Keeps the candidates whose number fits, and those that have no such number. */
function narrowed(
  all: readonly UnprovedTask[],
  key: keyof Numbered,
  fits: (value: number) => boolean,
  complaint: string,
): UnprovedTask[] {
  const numberOf = (candidate: UnprovedTask): number | undefined => (candidate as Numbered)[key];
  const kept = all.filter((each) => numberOf(each) === undefined || fits(numberOf(each) as number));
  if (kept.every((each) => numberOf(each) === undefined)) throw new UsageError(complaint);
  return kept;
}

/** Builds and proves tasks, no more than are needed. */
export async function chooseTasks(
  listed: readonly UnprovedTask[],
  { draw, fromGit }: Selection,
  hooks: Hooks,
): Promise<BenchTask[]> {
  const tasks: BenchTask[] = [];
  for (const candidate of listed) {
    if (tasks.length === (draw ?? fromGit)) break;
    try {
      const built = "build" in candidate ? await candidate.build(hooks) : candidate;
      const task = "promptFor" in built ? await prove(built, draw !== undefined, hooks.signal) : built;
      if (task) tasks.push(task);
      if (task && built !== candidate) hooks.say(`Proved ${task.name}.`);
    } catch (error) {
      if (!(error instanceof TaskFlaw)) throw error;
      hooks.warn(`${candidate.name} is left out: ${error.message}`);
    }
  }
  if (tasks.length === 0) {
    throw new UsageError(
      `None of the tasks can be used: ${fromGit ? "check the test command, or give one with --test" : "choose others"}.`,
    );
  }
  if (tasks.length < (draw ?? 0)) {
    throw new UsageError(`Only ${counted(tasks.length, "task")} can be drawn, not ${draw}: draw fewer, or from more.`);
  }
  if (tasks.length < (fromGit ?? 0))
    hooks.warn(`Only ${counted(tasks.length, "commit")} could be proved, not ${fromGit}.`);
  return tasks;
}
