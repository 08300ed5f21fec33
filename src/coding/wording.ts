// What the coding agent says to the model and the user. No word here is about a particular task.
import { listed } from "../core/text.js";
import type { SyntaxProblem } from "../workspace/symbols/syntax-error.js";
import type { CheckRun } from "./verify/check-run.js";

const MAX_TESTS_NAMED = 5;

/** The user's check is an order. One that the model named is only evidence. */
export function checkReport(command: string, { ok, output }: CheckRun, isUsers: boolean): string {
  if (ok) return `The check \`${command}\` passes now. It is run again before your answer.`;
  if (isUsers) return `The check \`${command}\` fails, and the task is not done until it passes:\n${output}`;
  return `The check \`${command}\` fails. Mend that if it is part of the task, and otherwise say so:\n${output}`;
}

export function checkStays(command: string): string {
  return `[The check is still \`${command}\`.]`;
}

/** A small model goes after whatever it saw last, so the task is said again. */
export function failedBefore(task: string): string {
  return `That failure was there before. Leave it unless the task is about it. The task is: ${task}`;
}

export const MEMORY_FILLED = "The check was stopped, since it was filling the machine's memory.";

export const ORIGINAL_TESTS_COUNT = "The check must also pass with the tests as they were.";

export function leftAlone(names: readonly string[]): string {
  return `These were not put back, since something else has changed them: ${listed(names)}. Read them again before you change them.`;
}

export function ignoredFilesStay(names: readonly string[]): string {
  return `Files that git ignores were not put back: ${listed(names)}.`;
}

export const FILES_PUT_BACK = "Your latest changes mended nothing, so the files were put back.";
export const OLDER_ATTEMPT_KEPT = "The files were put back as an earlier attempt left them, which failed less.";

export function stoppedParsing(name: string, { errorLine, reason }: SyntaxProblem): string {
  return `But now ${name} has a syntax error${errorLine ? ` near line ${errorLine}` : ""}${reason ? `: ${reason}` : ""}. Mend that first.`;
}

export function undefinedNames(name: string, names: readonly string[]): string {
  return `${name} now uses ${listed(names)}, which it does not define or import.`;
}

export function droppedDefinitions(name: string, dropped: readonly string[]): string {
  return `That drops these definitions from ${name}: ${dropped.join(", ")}.`;
}

export const ONE_QUESTION_A_SEARCH =
  "If the check refuses this change, curb takes it back and tries others without asking again.";

export function editRefused(name: string, reason: string): string {
  return `An edit to ${name} was refused: ${reason}`;
}

export function mendedIn(targets: readonly string[]): string {
  return `I changed ${listed(targets)}, and the check passes now.`;
}

export function removed(definition: string, path: string): string {
  return `I removed ${definition} from ${path}.`;
}

export function stillUsed(definition: string, paths: readonly string[]): string {
  return `I left ${definition} in place, since its name is still used in ${listed(paths)}.`;
}

export const NO_CHANGE_WORKS = "I could not find a change that works.";

export function checkPasses(command: string): string {
  return `The check \`${command}\` passes now.`;
}

export const NOTHING_CHANGED = "No file was changed: every try at a change came to nothing.";

export function stillFails(command: string, asBefore: readonly string[], broken: readonly string[]): string {
  return [
    `Not done: the check \`${command}\` still fails.`,
    broken.length > 0 && `Broken by this change: ${listed(broken, MAX_TESTS_NAMED)}.`,
    asBefore.length > 0 && `Failing as before: ${listed(asBefore, MAX_TESTS_NAMED)}.`,
  ]
    .filter(Boolean)
    .join(" ");
}

/** For a turn that only looked, and so has left nothing undone. */
export function checkFails(command: string, ids: readonly string[]): string {
  return `The check \`${command}\` fails${ids.length > 0 ? `: ${listed(ids, MAX_TESTS_NAMED)}` : ""}.`;
}

export function needsChangedTests(command: string): string {
  return `Not done: the check \`${command}\` passes only with the changed tests. If they were meant to change, give --tests-may-change.`;
}

export function testsNotMended(command: string, ids: readonly string[]): string {
  return `Not done: the check \`${command}\` exits 0, but these tests failed at the start and are not seen to pass: ${listed(ids, MAX_TESTS_NAMED)}.`;
}

export function passesUnchanged(command: string): string {
  return `The check \`${command}\` failed and then passed with no file changed, so a test may be flaky.`;
}

export function checkAbandoned(command: string): string {
  return `The first check, \`${command}\`, failed and was replaced.`;
}

export function testsChanged(names: readonly string[]): string {
  return `Test files were changed: ${listed(names)}.`;
}
