import type { ToolResult } from "../core/calls.js";
import type { AssistantEntry, Entry } from "../core/transcript.js";
import { invalid } from "./errors.js";
import type { Message } from "./request.js";

/** A client's messages, in curb's terms. */
export interface History {
  readonly system: string;
  readonly entries: readonly Entry[];
}

type AssistantMessage = Extract<Message, { role: "assistant" }>;

export function toHistory(messages: readonly Message[]): History {
  const start = messages.findIndex(({ role }) => role !== "system" && role !== "developer");
  if (start < 0 || messages.at(-1)?.role === "assistant") {
    throw invalid("messages", "There is nothing to answer: end the messages with a user's message or a tool's result.");
  }
  const entries: Entry[] = [];
  for (let index = start; index < messages.length; index++) {
    const message = messages[index] as Message;
    if (message.role === "tool") {
      throw invalid(
        `messages[${index}]`,
        "This tool message answers no call: put it after the message with that call.",
      );
    }
    if (message.role !== "assistant") {
      entries.push({ role: message.role === "user" ? "user" : "notice", text: message.content });
      continue;
    }
    entries.push(stepOf(message));
    const results = resultsOf(message, index, messages);
    if (results.length > 0) entries.push({ role: "results", results });
    index += results.length;
  }
  const instructions = messages.slice(0, start).map(({ content }) => content);
  return { system: instructions.join("\n\n"), entries };
}

function stepOf({ content, reasoning_content: reasoning, tool_calls: calls }: AssistantMessage): AssistantEntry {
  return {
    role: "assistant",
    prelude: reasoning ? "bounded" : "disabled",
    reasoning: reasoning ?? "",
    prose: content?.trim() ?? "",
    calls: (calls ?? []).map(({ function: { name, arguments: args } }) => ({ name, args })),
  };
}

/** In the order of the calls, since a prompt pairs the two by position. */
function resultsOf({ tool_calls }: AssistantMessage, index: number, messages: readonly Message[]): ToolResult[] {
  const calls = tool_calls ?? [];
  const unpaired = messages.slice(index + 1, index + 1 + calls.length).filter((message) => message.role === "tool");
  return calls.map(({ id, function: { name } }, position) => {
    const at = unpaired.findIndex(({ tool_call_id }) => tool_call_id === id);
    const [result] = at < 0 ? [] : unpaired.splice(at, 1);
    if (result) return { tool: name, ok: true, output: result.content };
    const param = `messages[${index}].tool_calls[${position}]`;
    throw invalid(param, `${param} has no result: follow it with a tool message that has its tool_call_id.`);
  });
}
