import type { CurbEvent } from "../../core/events.js";
import { newCallId } from "../../models/action-events.js";
import { excerpt } from "../../tools/output/excerpt.js";
import { firstPreface } from "../context/first-message.js";
import type { Parent, Task } from "../task.js";
import { ordinaryTurn } from "./ordinary-turn.js";
import type { Proposal } from "./proposal.js";
import { codeIn } from "./rewrite.js";

const MAX_COMMAND_TOKENS = 200;
const MAX_OUTPUT_CHARS = 700;
const ORDER = "Write the shell command that does the whole task, with no comments. It runs in the current directory.";

/** Once, for a message that asks for a command: has the model write it as a fenced block, and makes an ordinary call of it. */
export async function* proposeCommand(task: Task, parent: Parent): AsyncGenerator<CurbEvent, Proposal | undefined> {
  const { turn, requests, place, parts, text, workspace, writerPrompt: system } = task;
  if (task.intent !== "command" || !parts.builtins.has("shell") || task.calls.tried > 0 || task.log.attempt > 1)
    return undefined;
  const message = [await firstPreface(text, { ...parts.room, searched: 0 }, place), `Task: ${text}`, ORDER].join(
    "\n\n",
  );
  const call = { id: newCallId(), tool: "shell", argument: "command" };
  const form = { kind: "code", language: "bash", start: "" } as const;
  const block = yield* requests.write({ system, messages: [message] }, { form, call, maxTokens: MAX_COMMAND_TOKENS });
  const command = codeIn(block);
  if (!command) return yield* ordinaryTurn(task, parent);
  yield { type: "call_delta", step: turn.nextStep, id: call.id, tool: call.tool, phase: "finished", text: "" };
  const { ok, output } = yield* turn.perform({ id: call.id, name: call.tool, args: { command } });

  const run = task.calls.wasRefused ? undefined : yield* task.check.current();
  const changedFiles = workspace.changesSince(parent.mark).length > 0;
  // "Fix it, then run the test" is often taken for a command.
  const isFix = run?.ok === false && (!task.hasOldFailure || command.includes(task.check.command as string));
  if (isFix) await task.log.add({ kind: "intent", intent: "fix" });
  if (isFix && !changedFiles) return undefined;
  if (!isFix && !(ok && changedFiles)) return yield* ordinaryTurn(task, parent);
  // Left to its tools, a small model runs the same command again.
  const report = `It has run:\n${excerpt(output, MAX_OUTPUT_CHARS)}\n\nTell the user what you did, in one short sentence.`;
  return {
    patch: { target: "", calls: [] },
    run,
    explanation: { system, messages: [message, block, report] },
  };
}
