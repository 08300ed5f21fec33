// Everything that the loop says to the model. It is general on purpose: no word here is about a particular task.
import type { Fault } from "../models/model.js";
import type { NamedFile } from "../workspace/named-files.js";

const SYSTEM_PROMPT = `You are a coding agent. Paths are relative to the current directory.
Do the task yourself by calling tools. Be brief: do not explain, just make the next call.
Never guess what a file holds: if its text is not shown, read it.
To change a file, use edit. To run, move or delete files, use shell.
If a test fails, fix the code that it tests, not the test.
When the task is done, answer in one sentence, unless more was asked for.`;

export function systemPrompt(projectInstructions: string): string {
  return projectInstructions
    ? `${SYSTEM_PROMPT}\n\nThe project's instructions:\n${projectInstructions}`
    : SYSTEM_PROMPT;
}

export function workspacePreface(listing: string, files: readonly NamedFile[] = []): string {
  const shown = files.map(({ name, text, tests }) => {
    const role = tests.length > 0 ? `, a test of ${tests.join(", ")}` : "";
    return `Text of ${name}${role}:\n"""\n${text.replace(/\n$/, "")}\n"""`;
  });
  return [`Files in the current directory:\n${listing}`, ...shown].join("\n\n");
}

export const NOTE_EXPLAINED = "Shown to the user as a progress note. Only a reply with no other call ends your turn.";
export const NOTE_SHOWN = "Shown.";
export const REPLY_NEEDS_TEXT = 'Not run: reply needs "text", a string. Call it again with your answer.';
export const NOT_RUN_BESIDE_INVALID = "Not run, because another call in this step was invalid. Send it again.";
export const FORGOT_CALL = "You described your next step, but made no call, so nothing happened. Make the call now.";

export const LOOP_WARNING =
  "You are repeating calls and getting the same results. Do something different, or reply with what you have.";
export const FINAL_STEP = "No more tools can be used. Reply now: say what you did, and what is left undone.";

export function describeFault(fault: Fault): string {
  switch (fault.kind) {
    case "truncated":
      return "Your output was cut off at the length limit, so nothing ran. Send a shorter call; write a large file in parts.";
    case "repetition":
      return "Your output kept repeating the same text, so it was stopped and nothing ran. Send it again without the repetition.";
    case "malformed":
      return `Your call could not be read (${fault.detail}), so nothing ran. Send it again, whole.`;
  }
}

export const PLANNING_BEGINS =
  "Planning: you can only read. Look at the files, then reply with a plan. Change nothing.";
export const PLANNING_ENDS = "Planning is over: you can change files and run commands again.";

export const UNDONE = "The user undid your last changes to:";

export function undoNotice(paths: readonly string[]): string {
  return `${UNDONE} ${paths.join(", ")}.`;
}

export const REMOVED_ADVICE = "Removed to save room.";
export const SUMMARY_REQUEST =
  'Pause. Your steps so far are about to be erased. List what is "Done", what you "Learned" (exact names and values), and what is "Still to do".';

export function summaryNotice(summary: string): string {
  return `Your earlier steps were erased to save room. Your notes on them:\n${summary || "(none)\n"}Go on with the task.`;
}

export function childMessage(goal: string, files: readonly string[], instructions: string | undefined): string {
  const start = files.length > 0 ? `Start with: ${files.join(", ")}` : undefined;
  return [instructions, goal, start].filter(Boolean).join("\n");
}

export function describeChildFailure(error: string, lastWords: string | null): string {
  return `The helper did not finish (${error}). Check its work and do the rest yourself.${lastWords ? ` It said: ${lastWords}` : ""}`;
}
