import type { CurbEvent } from "../../core/events.js";
import { newCallId } from "../../models/action-events.js";
import { withoutOrdinal } from "../../workspace/symbols/qualified-names.js";
import { wordsIn } from "../context/mentions.js";
import { locateFromTask } from "../locate/from-task.js";
import type { Parent, Task } from "../task.js";
import { ordinaryTurn } from "./ordinary-turn.js";
import type { Proposal } from "./proposal.js";

/** Once, for a message that asks for a rename: the model picks the two names from its words, and the tool does the rest. */
export async function* proposeRename(task: Task, parent: Parent): AsyncGenerator<CurbEvent, Proposal | undefined> {
  const { turn, text, place, check } = task;
  if (task.intent !== "rename") return undefined;
  // Whatever a rename can't do, or leaves undone, is an ordinary change.
  await task.log.add({ kind: "intent", intent: "edit" });
  const words = wordsIn(text);
  const defined = (await locateFromTask(text, place))
    .flatMap(({ name }) => (name === undefined ? [] : withoutOrdinal(name)))
    .filter((name) => words.has(lastPart(name)));
  const name = task.parts.builtins.has("rename") && (yield* choose(task, "What must be renamed?", defined));
  if (!name) return undefined;
  const others = [...words].filter((word) => !name.split(".").includes(word));
  const to = yield* choose(task, `What is the new name of ${name}?`, others);
  if (!to) return undefined;
  const { ok, output } = yield* turn.perform({ id: newCallId(), name: "rename", args: { name, to } });
  if (!ok) return task.calls.wasRefused ? yield* ordinaryTurn(task, parent) : undefined;
  const run = yield* check.current();
  if (run?.ok !== false) return { reply: yield* turn.say(output), run };
  yield* task.tellFailure(run);
  return yield* ordinaryTurn(task, parent);
}

async function* choose(
  task: Task,
  question: string,
  all: readonly string[],
): AsyncGenerator<CurbEvent, string | undefined> {
  const options = [...new Set(all)];
  if (options.length <= 1) return options[0];
  const request = { system: task.writerPrompt, messages: [`Task: ${task.text}\n\n${question} Say only the name.`] };
  return yield* task.requests.ask("name", request, { kind: "choice", options });
}

function lastPart(qualifiedName: string): string {
  return qualifiedName.slice(qualifiedName.lastIndexOf(".") + 1);
}
