// Everything that the loop says to the model. It is general on purpose: no word here is about a particular task.
import type { Fault } from "../models/model.js";

export const SYSTEM_PROMPT = `You are a coding agent in the user's project folder. Paths are relative to it.
Do the task yourself, step by step, by calling tools. Never describe a call: make it.
You do not know what a file holds until you read it. Never guess.
To find where something is defined, use search. To change a file, read it, then edit it.
If a test fails, fix the code, not the test.
When the task is done, give a short final answer.`;

export function workspacePreface(listing: string): string {
  return `Files in the project:\n${listing}`;
}

export const NOTE_EXPLAINED = "Shown to the user as a progress note. Only a reply with no other call ends your turn.";
export const NOTE_SHOWN = "Shown.";
export const REPLY_NEEDS_TEXT = 'Not run: reply needs "text", a string. Call it again with your answer.';
export const NOT_RUN_BESIDE_INVALID = "Not run, because another call in this step was invalid. Send it again.";
export const OUTCOME_UNKNOWN = "Interrupted: the outcome is unknown. Check before you run it again.";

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
