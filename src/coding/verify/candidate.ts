import { diffLines } from "diff";
import type { CurbEvent } from "../../core/events.js";
import { newCallId } from "../../models/action-events.js";
import { compareReports } from "../../tools/test-reports/compare.js";
import { displayPath } from "../../workspace/files/paths.js";
import { isTestFile } from "../../workspace/files/tested-code.js";
import { type Change, isAboutFiles } from "../../workspace/snapshots/version.js";
import { applyCall, type Patch, type Proposal } from "../propose/proposal.js";
import type { Parent, Task } from "../task.js";
import type { CheckRun } from "./check-run.js";

/** Past this many changed lines, a patch is simply large. */
const MAX_COMPARED_LINES = 500;
/** How many earlier halves a new one is tried with. */
const MAX_HALVES = 3;

/** How a try compares with its parent. */
export interface Merit {
  readonly mended: number;
  /** Tests that passed and now fail, or that failed and no longer run. */
  readonly broken: number;
  /** Changed lines. */
  readonly size: number;
}

/** The files that one try left, and what the check says of them. */
export interface Candidate extends Parent, Merit {
  /** It does what the task asks for, and is not meant to mend what else fails. */
  readonly adds?: boolean;
}

/** Runs the check on a proposal. A patch that changes nothing in the report is also tried with earlier such halves. */
export async function* verify(task: Task, parent: Parent, proposal: Proposal): AsyncGenerator<CurbEvent, Candidate> {
  const { patch, adds } = proposal;
  const halves = patch ? otherHalves(task, parent, patch) : [];
  const alone = yield* record(task, parent, proposal);
  if (!patch || !isHalf(alone) || halves.length === 0) return { ...alone, adds };
  // Each is tried with this one alone, and then all of them together.
  for (const group of [...halves.map((half) => [half]), ...(halves.length > 1 ? [halves] : [])]) {
    await task.workspace.rollBack(alone.mark);
    if (!(yield* applyAll(task, group))) continue;
    const joined = yield* record(task, parent, { patch: { ...patch, target: "", calls: [] } });
    if (joined.run?.ok || isGain(joined)) return joined;
  }
  await task.workspace.rollBack(alone.mark);
  return alone;
}

export function isGain({ mended, broken }: Merit): boolean {
  return mended > 0 && broken === 0;
}

/** No regression first, then the most tests mended, then the smallest patch. */
export function byMerit(a: Merit, b: Merit): number {
  return Math.sign(a.broken) - Math.sign(b.broken) || b.mended - a.mended || a.broken - b.broken || a.size - b.size;
}

/** Whether a candidate ends the search: the check passes, there is none, or it is only evidence that orders nothing. */
export function stands(task: Task, parent: Parent, candidate: Pick<Candidate, "run" | "adds">): boolean {
  const { check, workspace, intent } = task;
  const { run, adds } = candidate;
  if (!run || run.ok) return true;
  const changes = workspace.changesSince(parent.mark).filter(({ before, after }) => isAboutFiles(before, after));
  if (intent === "answer" && changes.length === 0) return true;
  if (check.isUsers) return false;
  const onlyTests = changes.every(({ path }) => isTestFile(displayPath(workspace.root, path)));
  if (changes.length === 0 ? !task.asksForChange : onlyTests && (adds || parent.run?.ok || !task.asksForChange))
    return true;
  const { mended, broken } = compareRuns(parent.run ?? check.start?.run, run);
  if (!task.asksForChange) return broken === 0 && mended > 0;
  // A command may do its work elsewhere, as an install does.
  return broken === 0 && (adds === true || task.hasOldFailure) && (changes.length > 0 || intent === "command");
}

/** With an unknown runner all that is known is whether the check passes. */
export function compareRuns(before: CheckRun | undefined, after: CheckRun | undefined): Omit<Merit, "size"> {
  if (!before || !after) return { mended: 0, broken: 0 };
  if (!before.report || !after.report) {
    const isWorse = !after.ok && (before.ok || before.report !== undefined);
    return { mended: Number(after.ok && !before.ok), broken: Number(isWorse) };
  }
  const { mended, broken, dropped } = compareReports(before.report, after.report);
  return { mended: mended.length, broken: broken.length + dropped.length || Number(before.ok && !after.ok) };
}

async function* record(
  task: Task,
  parent: Parent,
  { patch, adds, run: known }: Proposal,
): AsyncGenerator<CurbEvent, Candidate> {
  const { workspace, check } = task;
  const changes = workspace.changesSince(parent.mark);
  const isUnchanged = patch && changes.length === 0 && patch.calls.length === 0;
  const run = known ?? (isUnchanged ? parent.run : yield* check.current(patch && !adds ? parent.run : undefined));
  if (!run) return { mark: workspace.mark, mended: 0, broken: 0, size: 0 };
  const size = changes.reduce((sum, change) => sum + changedLines(change, task), 0);
  const merit = { mark: workspace.mark, ...compareRuns(parent.run ?? check.start?.run, run), size };
  await task.log.add({
    kind: "candidate",
    parent: parent.mark,
    ...merit,
    patch: patch?.calls.length ? patch : undefined,
  });
  return { ...merit, run };
}

function isHalf({ run, mended, broken, size }: Merit & Pick<Candidate, "run">): boolean {
  return run?.ok !== true && mended === 0 && broken === 0 && size > 0;
}

/** The latest half for each other target, latest first. */
function otherHalves({ log }: Task, parent: Parent, { target }: Patch): Patch[] {
  const halves = log.all("candidate").filter((each) => each.parent === parent.mark && isHalf(each));
  const byTarget = new Map(
    halves.flatMap(({ patch }) => (patch && patch.target !== target ? [[patch.target, patch]] : [])),
  );
  return [...byTarget.values()].reverse().slice(0, MAX_HALVES);
}

async function* applyAll(task: Task, patches: readonly Patch[]): AsyncGenerator<CurbEvent, boolean> {
  for (const call of patches.flatMap(({ calls }) => calls)) {
    if (!(yield* applyCall(task, { ...call, id: newCallId() }))) return false;
  }
  return true;
}

function changedLines({ before, after }: Change, { workspace }: Task): number {
  const [old, now] = [before, after].map((version) => workspace.store.objects.contentOf(version)?.toString() ?? "");
  const parts = diffLines(old as string, now as string, { maxEditLength: MAX_COMPARED_LINES });
  const lines = parts?.reduce((sum, { added, removed, count }) => sum + (added || removed ? count : 0), 0);
  return Math.max(lines ?? MAX_COMPARED_LINES, 1);
}
