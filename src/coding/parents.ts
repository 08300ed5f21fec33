// Moving the files and the conversation between the candidates of a search.
import type { CurbEvent } from "../core/events.js";
import { displayPath } from "../workspace/files/paths.js";
import type { Parent, Task } from "./task.js";
import { byMerit, type Candidate, isGain } from "./verify/candidate.js";
import { fromLog, toLog } from "./verify/check-run.js";
import { FILES_PUT_BACK, ignoredFilesStay, leftAlone, OLDER_ATTEMPT_KEPT } from "./wording.js";

/** The files as they are, or for a turn that stopped in the middle of an attempt, where that attempt began. */
export async function parentToStartFrom(task: Task): Promise<Parent> {
  const logged = task.verdict === undefined ? task.log.latest("parent") : undefined;
  if (logged && task.workspace.changesSince(logged.mark).length > 0)
    return { mark: logged.mark, run: logged.run && fromLog(logged.run) };
  return buildOn(task, { mark: task.workspace.mark, run: task.check.latest });
}

/** Keeps the present files and conversation, as the place that later tries return to. */
export async function buildOn(task: Task, { mark, run }: Parent): Promise<Parent> {
  const { workspace, log } = task;
  log.markConversation();
  await log.add({ kind: "parent", mark, run: run && toLog(run) });
  workspace.endTrial();
  task.calls.ownEffectsAtParent = task.calls.ownEffects;
  return { mark, run };
}

/** Returns the next attempt's parent: the same one, unless the failed attempt did something that can't be taken back. */
export async function* startNextAttempt(
  task: Task,
  parent: Parent,
  failed: Candidate,
): AsyncGenerator<CurbEvent, Parent> {
  const { turn, log, check } = task;
  yield* task.tellFailure(failed.run);
  await log.add({ kind: "attempt", attempt: log.attempt + 1 });
  const isWhole = canTakeBack(task) && (await takeBack(task, parent));
  yield check.attemptStarted();
  turn.startAfresh();
  task.calls.tried = 0;
  if (!canTakeBack(task)) return buildOn(task, failed);
  if (isWhole && parent.run) return parent;
  const run = yield* check.current();
  // The conversation has returned to before the model named its check, or to files that are no longer there.
  yield* task.tellFailure(run);
  return buildOn(task, { mark: task.workspace.mark, run });
}

/** Returns the files and the conversation to a parent. False where some files could not follow. */
export async function takeBack(task: Task, { mark }: Parent): Promise<boolean> {
  const { journal } = task.turn.context;
  const { canRewind } = journal;
  // As a trial, it is finished for us should curb die in the middle of it.
  await task.workspace.beginTrial(mark);
  task.log.markConversation({ rewind: true });
  await journal.written();
  if (!canRewind) task.turn.tell(FILES_PUT_BACK, true);
  return returnFilesTo(task, mark);
}

/** When no candidate has passed: leaves the best of a capable model's own, or else the last that mended something. */
export async function keepBest(task: Task, parent: Parent, last: Candidate): Promise<void> {
  if (isGain(last) || !canTakeBack(task)) return;
  const { keepsFailedWork } = task.parts.scaffold;
  const siblings = task.log.all("candidate").filter((each) => each.parent === parent.mark && each.size > 0);
  const best = keepsFailedWork ? (siblings.reverse().sort(byMerit)[0] ?? last) : parent;
  if (best.mark === last.mark) return;
  await task.workspace.beginTrial(best.mark);
  task.turn.tell(keepsFailedWork ? OLDER_ATTEMPT_KEPT : FILES_PUT_BACK, true);
  await returnFilesTo(task, best.mark);
}

function canTakeBack({ calls, workspace }: Task): boolean {
  return calls.ownEffects === calls.ownEffectsAtParent && !(workspace.hasGap && workspace.ranCommands);
}

async function returnFilesTo({ workspace, turn }: Task, mark: number): Promise<boolean> {
  const { left, ignored } = await workspace.rollBack(mark);
  workspace.endTrial();
  turn.context.toolbox.forget();
  turn.context.toolbox.noteOutsideChange();
  const namesOf = (paths: readonly string[]): string[] => paths.map((path) => displayPath(workspace.root, path));
  if (left.length > 0) turn.tell(leftAlone(namesOf(left)), true);
  if (ignored.length > 0) {
    const message = ignoredFilesStay(namesOf(ignored));
    turn.tell(message, true);
    turn.context.sideEvents.push({ type: "notice", level: "info", message });
  }
  return left.length === 0;
}
