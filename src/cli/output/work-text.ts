import type { CheckFinishedEvent, CurbEvent } from "../../core/events.js";
import { listed } from "../../core/text.js";

const MAX_NAMED = 20;

export function describeCheck({ command, ok, originalTests }: Omit<CheckFinishedEvent, "type" | "output">): string {
  return `The check ${ok ? "passes" : "fails"}${originalTests ? " with the tests as they were" : ""}: ${command}`;
}

/** A line for people about a check, an attempt, or what a turn has changed. */
export function describeWork(event: CurbEvent): string | undefined {
  if (event.type === "check_finished") return describeCheck(event);
  if (event.type === "attempt_started") return event.attempt > 1 ? `Attempt ${event.attempt}.` : undefined;
  if (event.type !== "turn_finished" || !event.changedFiles) return undefined;
  return event.changedFiles.length > 0 ? `Changed: ${listed(event.changedFiles, MAX_NAMED)}.` : "No file was changed.";
}
