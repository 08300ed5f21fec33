// What the coding agent says to the model and the user. No word here is about a particular task.
import type { CheckRun } from "./checks/check.js";

export function checkReport(command: string, { ok, output }: CheckRun): string {
  if (ok) return `The check \`${command}\` passes now. It is run again before your answer.`;
  return `The check \`${command}\` fails, and the task is not done until it passes:\n${output}`;
}

export function checkStays(command: string): string {
  return `[The check is still \`${command}\`.]`;
}

export function stillFails(command: string): string {
  return `Not done: the check \`${command}\` still fails.`;
}

export function checkAbandoned(command: string): string {
  return `The first check, \`${command}\`, failed and was replaced.`;
}

export function testsChanged(names: readonly string[]): string {
  return `Test files were changed: ${names.join(", ")}.`;
}

export function leftAlone(names: readonly string[]): string {
  return `The user has changed ${names.join(", ")}. Read that again before you change it.`;
}

export function olderAttemptKept(): string {
  return "The files were put back as an earlier attempt left them, which failed less.";
}

export function stoppedParsing(name: string, line: number | undefined): string {
  return `But now ${name} has a syntax error${line ? ` near line ${line}` : ""}. Mend that first.`;
}

export function droppedDefinitions(name: string, dropped: readonly string[]): string {
  return `That drops these definitions from ${name}: ${dropped.join(", ")}.`;
}
