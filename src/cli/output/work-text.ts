import type { CurbEvent } from "../../core/events.js";

export function describeCheck(command: string, ok: boolean): string {
  return `The check ${ok ? "passes" : "fails"}: ${command}`;
}

/** A line for people about a check, an attempt, or what a turn has changed. */
export function describeWork(event: CurbEvent): string | undefined {
  if (event.type === "check_finished") return describeCheck(event.command, event.ok);
  if (event.type === "attempt_started") return event.attempt > 1 ? `Attempt ${event.attempt}.` : undefined;
  if (event.type !== "turn_finished" || !event.changedFiles) return undefined;
  const { changedFiles, ranCommands } = event;
  if (changedFiles.length > 0)
    return `Changed: ${changedFiles.join(", ")}${ranCommands ? ", and whatever the commands did" : ""}.`;
  return ranCommands ? "No file was changed, except by the commands that ran." : "No file was changed.";
}
