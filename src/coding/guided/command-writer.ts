import type { CurbEvent } from "../../core/events.js";
import { newCallId } from "../../models/action-events.js";
import { excerpt } from "../../tools/output/excerpt.js";
import { firstPreface } from "../context/first-message.js";
import type { Aside, Surroundings } from "./aside.js";
import { codeIn } from "./rewrite.js";

const MAX_COMMAND_TOKENS = 200;
const MAX_OUTPUT_CHARS = 700;

/**
 * Has the model write a shell command as a fenced block, and makes an ordinary call of it.
 * Where it succeeds, returns the request that has the model report on it.
 */
export async function* runWrittenCommand(
  task: string,
  around: Surroundings,
): AsyncGenerator<CurbEvent, Aside | undefined> {
  const { turn, asides, place, room, system } = around;
  const order = "Write the shell command that does the whole task, with no comments. It runs in the current directory.";
  const message = [await firstPreface(task, { ...room, searched: 0 }, place), `Task: ${task}`, order].join("\n\n");
  const call = { id: newCallId(), tool: "shell", argument: "command" };
  const form = { kind: "code", language: "bash", start: "" } as const;
  const result = yield* asides.write({ system, messages: [message] }, form, call, MAX_COMMAND_TOKENS);
  const command = result && codeIn(result.entry.prose);
  if (!command) return undefined;
  yield { type: "call_delta", step: turn.nextStep, id: call.id, tool: call.tool, phase: "finished", text: "" };
  const { ok, output } = yield* turn.perform({ id: call.id, name: call.tool, args: { command } });
  const report = `It has run:\n${excerpt(output, MAX_OUTPUT_CHARS)}\n\nTell the user what you did, in one short sentence.`;
  return ok ? { system, messages: [message, result.entry.prose, report] } : undefined;
}
