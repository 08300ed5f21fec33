// Everything that the loop says to the model. It is general on purpose: no word here is about a particular task.
import { counted, listed } from "../core/text.js";

const MAX_PATHS = 50;

export const NOTE_EXPLAINED = "Shown to the user as a progress note. Only a reply with no other call ends your turn.";
export const NOTE_SHOWN = "Shown.";

export const LOOP_WARNING =
  "You are repeating calls and getting the same results. Do something different, or reply with what you have.";
export const STALL_QUESTION = "If you were about to make a call, make it now. Otherwise, write nothing.";
export const FINAL_STEP = "No more tools can be used. Reply now: say what you did, and what is left undone.";

export const PLANNING_BEGINS =
  "Planning: you can only read. Look at the files, then reply with a plan. Change nothing.";
export const PLANNING_WITH_COMMANDS = `${PLANNING_BEGINS} Commands that only read, such as git log, work.`;
export const PLANNING_ENDS = "Planning is over: you can change files and run commands again.";

export function undoNotice(paths: readonly string[]): string {
  return `The user undid your last changes to: ${listed(paths, MAX_PATHS)}.`;
}

export function redoNotice(paths: readonly string[]): string {
  return `The user restored your changes to: ${listed(paths, MAX_PATHS)}.`;
}

export function commandNotice(command: string, output: string): string {
  return `The user ran this command:\n${command}\nIts output:\n${output}`;
}

export function quoteAttachment(name: string, text: string): string {
  return `Text of ${name}:\n"""\n${text.replace(/\n$/, "")}\n"""`;
}

export const REMOVED_ADVICE = "Removed to save room.";

export function summaryRequest(keep: string | undefined): string {
  const request =
    'Pause. Your steps so far are about to be erased. List what is "Done", what you "Learned" (exact paths, names and values), and what is "Still to do", with the files that it needs.';
  return keep ? `${request} The user wants this kept: ${keep}` : request;
}

export function summaryNotice(summary: string): string {
  return `Your earlier steps were erased to save room. Your notes on them:\n${summary || "(none)\n"}Go on with the task.`;
}

/** A child shares its parent's system prompt, which may list more tools than it has. */
export function childRole(type: string, tools: readonly string[], onlyLooks: boolean, steps: number): string {
  return [
    `You are a helper (${type}). Another agent gave you this task, and sees only your final reply.`,
    `You have ${counted(steps, "step")}, and only these tools: ${tools.join(", ") || "none"}.`,
    onlyLooks && "You can change nothing.",
    onlyLooks && tools.includes("shell") && "shell runs only commands that look, such as ls, grep and git log.",
  ]
    .filter(Boolean)
    .join(" ");
}

export function childMessage(goal: string, files: readonly string[], instructions: string | undefined): string {
  const start = files.length > 0 ? `Start with: ${files.join(", ")}` : undefined;
  return [instructions, goal, start].filter(Boolean).join("\n");
}

export function describeChildFailure(error: string, lastWords: string | null): string {
  return `The helper did not finish (${error}). Check its work and do the rest yourself.${lastWords ? ` It said: ${lastWords}` : ""}`;
}
