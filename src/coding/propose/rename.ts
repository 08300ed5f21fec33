import type { CurbEvent } from "../../core/events.js";
import { newCallId } from "../../models/action-events.js";
import { withoutOrdinal } from "../../workspace/symbols/qualified-names.js";
import { wordsIn } from "../context/mentions.js";
import { locateFromTask } from "../locate/from-task.js";
import type { Parent, Task } from "../task.js";
import { askRename } from "../triage.js";
import { stands } from "../verify/candidate.js";
import { ordinaryTurn } from "./ordinary-turn.js";
import type { Proposal } from "./proposal.js";

/** A longer message describes a change, even if a new name is a part of it. */
const MAX_TASK_CHARS = 400;

/**
 * Once, for a message that asks for a rename: the model picks the two names from its words, and the tool does the rest.
 * Whatever else the message asks for is left to the next proposer.
 */
export async function* proposeRename(task: Task, parent: Parent): AsyncGenerator<CurbEvent, Proposal | undefined> {
  const { turn, text, place, check, parts, tries } = task;
  if (task.intent !== "edit" || text.length > MAX_TASK_CHARS || !parts.builtins.has("rename") || tries.has("rename"))
    return undefined;
  tries.set("rename", 1);
  const words = wordsIn(text);
  const defined = (await locateFromTask(text, place))
    .flatMap(({ name }) => (name === undefined ? [] : withoutOrdinal(name)))
    .filter((name) => words.has(name.slice(name.lastIndexOf(".") + 1)));
  const kind = defined.length > 0 ? yield* askRename(text, task.requests) : "other";
  const name = kind !== "other" && (yield* pick(task, "What must be renamed?", defined));
  if (!name) return undefined;
  const others = [...words].filter((word) => !name.split(".").includes(word));
  const to = yield* pick(task, `What is the new name of ${name}?`, others);
  if (!to) return undefined;
  const { ok, output } = yield* turn.perform({ id: newCallId(), name: "rename", args: { name, to } });
  if (!ok || kind === "both") return undefined;
  const run = yield* check.current();
  if (stands(task, parent, { run, adds: true })) return { reply: yield* turn.say(output), run, adds: true };
  yield* task.tellFailure(run);
  return yield* ordinaryTurn(task, parent);
}

async function* pick(task: Task, question: string, all: readonly string[]): AsyncGenerator<CurbEvent, string | undefined> {
  const options = [...new Set(all)];
  if (options.length <= 1) return options[0];
  const request = { system: task.writerPrompt, messages: [`Task: ${task.text}\n\n${question} Say only the name.`] };
  return yield* task.requests.ask("name", request, { kind: "choice", options });
}
