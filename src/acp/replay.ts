import { REPLY_TOOL, type ToolCall, type ToolResult } from "../core/calls.js";
import { fenced } from "../core/text.js";
import type { Entry } from "../core/transcript.js";
import { newCallId } from "../models/action-events.js";
import { proposedDiff, viewOf } from "./call-view.js";
import type { Editor } from "./editor.js";
import { textContent } from "./markdown.js";

/** Sends a stored conversation as if it were happening, without what curb itself told the model. */
export async function replay(entries: readonly Entry[], editor: Editor, workspace: string): Promise<void> {
  async function replayCall(call: ToolCall, result: ToolResult | undefined): Promise<void> {
    editor.endMessage();
    if (call.name === REPLY_TOOL) return editor.write("agent_message", String(call.args.text ?? ""));
    const diff = result?.ok ? proposedDiff(call, workspace, undefined) : [];
    await editor.send({
      sessionUpdate: "tool_call",
      toolCallId: newCallId(),
      ...viewOf(call, workspace),
      status: result?.ok ? "completed" : "failed",
      rawInput: call.args,
      content: [...diff, ...(result ? [textContent(fenced(result.output))] : [])],
    });
  }

  for (const [index, entry] of entries.entries()) {
    editor.endMessage();
    if (entry.role === "user") await editor.write("user_message", entry.text);
    if (entry.role !== "assistant") continue;
    await editor.write("agent_thought", entry.reasoning);
    await editor.write("agent_message", entry.prose);
    const next = entries[index + 1];
    for (const [position, call] of entry.calls.entries()) {
      await replayCall(call, next?.role === "results" ? next.results[position] : undefined);
    }
  }
}
