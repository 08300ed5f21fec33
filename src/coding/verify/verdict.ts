import { normalize, resolve } from "node:path";
import type { Remarks } from "../../agent/turn.js";
import type { CurbEvent, TurnVerdict } from "../../core/events.js";
import { compareReports } from "../../tools/test-reports/compare.js";
import { isInside } from "../../workspace/files/paths.js";
import { ignoreTest } from "../../workspace/snapshots/ignored.js";
import { type Change, isAboutFiles } from "../../workspace/snapshots/version.js";
import { pathsIn } from "../context/mentions.js";
import type { Task } from "../task.js";
import {
  checkAbandoned,
  checkFails,
  NOTHING_CHANGED,
  needsChangedTests,
  passesUnchanged,
  stillFails,
  testsChanged,
  testsNotMended,
} from "../wording.js";
import { type CheckRun, failedTests } from "./check-run.js";
import { type ChangedTest, changedTests } from "./tests.js";

export interface Judgement {
  readonly verdict: TurnVerdict;
  readonly remarks: Remarks;
}

/** Says whether the work is done: on the final files, and by the tests that it began with. */
export async function* judge(task: Task): AsyncGenerator<CurbEvent, Judgement> {
  const { check, workspace } = task;
  const run = yield* check.current();
  const { command = "", start } = check;
  const changes = workspace.changesSince(0);
  const tests = await changedTests(changes, check.command, task.parts);
  const hasNoWork = changes.length === 0 || (await areByProducts(changes, task));
  const isUnchanged = hasNoWork && task.calls.ownEffects === 0 && !(await workspace.hasNewCommit());
  const cameToNothing = isUnchanged && !workspace.hasGap && triedInVain(task, run);
  const objection = run?.ok && !task.parts.testsMayChange ? yield* objectionToPass(task, run, tests) : undefined;

  const { abandoned } = task.log.latest("check") ?? {};
  const isFlaky = run?.ok && start?.run.ok === false && isUnchanged && !workspace.ranCommands;
  const onlyLooked = isUnchanged && !cameToNothing && !check.isUsers;
  const after = [
    run?.ok === false &&
      (onlyLooked ? checkFails(command, failedTests(run.report)) : describeFailure(command, start?.run, run)),
    objection,
    isFlaky && passesUnchanged(command),
    abandoned !== undefined && checkAbandoned(abandoned),
    tests.length > 0 && testsChanged(tests.map(({ name }) => name)),
  ].filter((remark) => typeof remark === "string");
  const verdict =
    run?.ok === false ? "check_fails" : objection ? "tests_changed" : cameToNothing ? "nothing_changed" : "done";
  return { verdict, remarks: { before: cameToNothing ? [NOTHING_CHANGED] : [], after } };
}

/** Where every write was refused or failed, the coverage or build output that a command left doesn't make up for it. */
async function areByProducts(changes: readonly Change[], { calls, workspace }: Task): Promise<boolean> {
  const { tried, made, paths } = calls.writes;
  if (tried === 0 || made > 0) return false;
  const wanted = new Set([...paths].map((path) => resolve(workspace.root, path)));
  const isIgnored = ignoreTest(workspace.root);
  for (const { path, before, after } of changes) {
    if (isAboutFiles(before, after) && (wanted.has(path) || !(await isIgnored(path)))) return false;
  }
  return true;
}

/** For a turn that leaves the files as they were: whether it set out to change them. */
function triedInVain({ calls, check, asksForChange, intent, log, turn }: Task, run: CheckRun | undefined): boolean {
  if (calls.writes.tried > 0 && calls.writes.made === 0) return true;
  const wasTakenBack = log.all("candidate").some(({ size }) => size > 0);
  // A command may do its work elsewhere, as an install does.
  const hasRun = intent === "command" && calls.commandsRun > 0;
  const showsDone = hasRun || (run?.ok && (check.isUsers || check.start?.run.ok === false));
  return wasTakenBack || (asksForChange && !showsDone && !turn.context.isPlanning());
}

function describeFailure(command: string, start: CheckRun | undefined, { report }: CheckRun): string {
  const { stillFailing = [], broken = [] } = start?.report && report ? compareReports(start.report, report) : {};
  return stillFails(command, stillFailing, broken);
}

/** Why a check that passes doesn't show the work done, if it doesn't. */
async function* objectionToPass(
  task: Task,
  run: CheckRun,
  changed: readonly ChangedTest[],
): AsyncGenerator<CurbEvent, string | undefined> {
  const { check, workspace } = task;
  const { command = "", start } = check;
  if (!start) return undefined;
  const beforeStart = new Set(workspace.changesUntil(start.mark).map(({ path }) => path));
  // A check that first ran in the middle of the work says nothing of how things stood before it.
  const isLate = beforeStart.size > 0;
  if (!isLate && !failsByItsTests(start.run, run, check.isUsers)) return undefined;

  // A test that the model wrote for its own check is part of that check.
  const isModels = ({ name, before, path, isPlain }: ChangedTest): boolean =>
    !check.isUsers &&
    before === null &&
    (pathsIn(command).map(normalize).includes(name) || (isPlain && beforeStart.has(path)));
  const tests = changed.filter((test) => !isModels(test));
  const original = tests.length > 0 ? yield* withOriginalTests(task, command, tests) : run;
  if (!original.ok) {
    const toStart = (): Promise<unknown> => workspace.rollBack(0, { overChecks: true });
    const atStart = isLate ? yield* inTrial(task, command, toStart) : start.run;
    return failsByItsTests(atStart, run, check.isUsers) ? needsChangedTests(command) : undefined;
  }
  const unmended = notMended(start.run, isLate ? run : original);
  return unmended.length > 0 ? testsNotMended(command, unmended) : undefined;
}

/** A check that the model named may have failed only because its test was not yet written. */
function failsByItsTests(start: CheckRun, final: CheckRun, isUsers: boolean): boolean {
  return !start.ok && (isUsers || !final.report || failedTests(start.report).length > 0);
}

/** The tests that failed at the start, and are now skipped, gone, or failing in a check that exits 0 all the same. */
function notMended(start: CheckRun, { report }: CheckRun): string[] {
  if (start.ok || !start.report) return [];
  if (!report) return failedTests(start.report);
  const { dropped, stillFailing } = compareReports(start.report, report);
  return [...dropped, ...stillFailing];
}

function withOriginalTests(
  task: Task,
  command: string,
  tests: readonly ChangedTest[],
): AsyncGenerator<CurbEvent, CheckRun> {
  const { workspace } = task;
  const whole = tests.filter(({ original }) => original === undefined);
  return inTrial(task, command, async () => {
    const isWanted = (path: string): boolean => whole.some((test) => isInside(path, test.path));
    await workspace.rollBack(0, { isWanted, overChecks: true });
    for (const { path, original } of tests) {
      if (original !== undefined) await workspace.write(path, Buffer.from(original));
    }
  });
}

/** Runs the check on files that `arrange` has changed, and then gives the turn's own back, even after a crash. */
async function* inTrial(
  { workspace, check, turn }: Task,
  command: string,
  arrange: () => Promise<unknown>,
): AsyncGenerator<CurbEvent, CheckRun> {
  await workspace.beginTrial();
  try {
    await arrange();
    return yield* check.runAside(command);
  } finally {
    await workspace.fallBack(true);
    turn.context.toolbox.noteOutsideChange();
  }
}
