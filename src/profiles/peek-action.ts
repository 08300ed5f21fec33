import type { ToolSpec } from "../core/calls.js";
import { MalformedCall } from "./calls/scanner.js";
import { type ParsedAction, parseAction } from "./parse-action.js";
import type { CallSyntax } from "./profile.js";

const VALUE = "\uE000";

/** What is sure of an unfinished action. Inside a call that is known only at its end, or amid a string argument. */
export function peekAction(text: string, syntax: CallSyntax, tools: readonly ToolSpec[]): ParsedAction | undefined {
  if (!text.includes(syntax.open)) return parseAction(withoutStartOf(syntax.open, text), syntax, tools);
  const rendered = syntax.render({ name: "tool", args: { key: VALUE } }).map((segment) => segment.text);
  const afterString = rendered.join("").split(VALUE)[1] + syntax.close;
  for (const completed of [text, withoutStartOf(afterString, text) + afterString]) {
    try {
      const action = parseAction(completed, syntax, tools);
      // Amid a tool's name, the completion can pass for the rest of it.
      if (action.calls.every(({ name }) => tools.some((tool) => tool.name === name))) return action;
    } catch (error) {
      if (!(error instanceof MalformedCall)) throw error;
    }
  }
  return undefined;
}

/** Leaves out an end that may yet become `marker`. */
export function withoutStartOf(marker: string, text: string): string {
  for (let length = marker.length - 1; length > 0; length--) {
    if (text.endsWith(marker.slice(0, length))) return text.slice(0, -length);
  }
  return text;
}
