import type { ToolCall } from "../../core/calls.js";
import { type Entry, succeededCalls } from "../../core/transcript.js";
import { pathsIn } from "./mentions.js";

/** The files that were attached, and the paths in the calls that succeeded, as written. Some may be mere words. */
export function touchedPaths(entries: readonly Entry[]): string[] {
  const attached = entries.flatMap((entry) => (entry.role === "user" && entry.attached) || []);
  return [...new Set([...attached, ...succeededCalls(entries).flatMap(({ call }) => pathsOfCall(call))])];
}

function pathsOfCall({ args: { path, command } }: ToolCall): string[] {
  return typeof path === "string" ? [path] : typeof command === "string" ? pathsIn(command) : [];
}
