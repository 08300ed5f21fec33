import { resolve } from "node:path";
import { CurbError } from "../core/errors.js";
import type { CurbEvent } from "../core/events.js";
import { cutMiddle } from "../core/text.js";
import { picturesIn } from "../core/transcript.js";
import { newCallId } from "../models/action-events.js";
import { likelyCode } from "./context/first-message.js";
import type { Task } from "./task.js";
import { askCheck, askIntent } from "./triage.js";
import { CHECK_TOOL } from "./verify/check-tool.js";
import { likelyChecks } from "./verify/usual-checks.js";
import { failedBefore } from "./wording.js";

const MAX_REPEATED_CHARS = 300;

/** Before any change: runs the check, and has a guided model say what is asked for and which command checks it. */
export async function* prepare(task: Task): AsyncGenerator<CurbEvent> {
  const { check, log, turn, parts } = task;
  if (turn.context.isPlanning()) return;
  if (check.command !== undefined && !check.isUsers) await requireAllowed(task, check.command);
  const isKnown = log.latest("check")?.command === check.command;
  const run = yield* check.current();
  // A turn that stopped under its closing check ends in a reply, which must not be the last word of the prompt.
  if (!isKnown || turn.context.journal.entries.at(-1)?.role === "assistant") yield* task.tellFailure(run);

  const canWrite = parts.builtins.has("edit") && parts.builtins.has("write");
  if (!parts.scaffold.asksFirst || !canWrite) return;
  if (task.intent === undefined) yield* triage(task);
  task.requests.hasHistory ||= await hasUnshownAttachments(task);
}

async function* triage(task: Task): AsyncGenerator<CurbEvent> {
  const { check, turn, requests, text } = task;
  const intent = yield* askIntent(text, requests);
  const needsCheck = check.command === undefined && intent !== "answer" && task.parts.builtins.has("shell");
  const command = yield* askCheck(text, intent, needsCheck ? await likelyChecks(text, task.place) : [], requests);
  if (command !== undefined && !turn.forced) {
    // A refused check is no check, and no refusal of a change.
    const { wasRefused, tried, commandsRun } = task.calls;
    yield* turn.perform(
      { id: newCallId(), name: "shell", args: { command } },
      { adapt: (tool) => check.asCheck(tool) },
    );
    Object.assign(task.calls, { wasRefused, tried, commandsRun });
  }
  await task.log.add({ kind: "intent", intent });
  if (task.hasOldFailure) turn.tell(failedBefore(cutMiddle(text, MAX_REPEATED_CHARS, "It is whole above.")), true);
}

/** What was granted before a restart, a sandbox too, is gone. */
async function requireAllowed({ turn, parts }: Task, command: string): Promise<void> {
  const { toolbox, signal } = turn.context;
  const name = parts.builtins.has("shell") ? "shell" : CHECK_TOOL;
  if (await toolbox.allows({ name, args: { command } }, signal)) return;
  signal.throwIfAborted();
  throw new CurbError(`This turn's check, \`${command}\`, was not allowed to run: resume with it as --check.`);
}

/** What a request for code would not show is only in the conversation. */
async function hasUnshownAttachments({ turn, parts, place, text }: Task): Promise<boolean> {
  if (picturesIn(turn.context.journal.entries).length > 0) return true;
  const attached = turn.context.journal.entries.flatMap((entry) => (entry.role === "user" && entry.attached) || []);
  if (attached.length === 0) return false;
  const shown = await likelyCode(text, { ...parts.room, searched: 0 }, place);
  const whole = shown.filter(({ definition }) => !definition).map(({ file }) => file.target);
  return attached.some((path) => !whole.includes(resolve(place.workspace, path)));
}
