import { joinQueued } from "../../agent/steering.js";
import type { CurbEvent } from "../../core/events.js";
import { likelyCode } from "../context/first-message.js";
import { openSource } from "../context/source-file.js";
import type { Parent, Task } from "../task.js";
import { briefFailure, showCode } from "./brief.js";
import { ordinaryTurn } from "./ordinary-turn.js";
import type { Proposal } from "./proposal.js";
import { labelOf, type Target } from "./rewrite.js";
import { asksForNewCode, changeable, coverNamedFiles } from "./targets.js";
import { writeCode } from "./write-code.js";

const NONE = "none";

/**
 * For a change that is no bug behind a failing check: has the model write each file or function that the task is about,
 * whole, and then go on with its tools for whatever is left.
 */
export async function* proposeFiles(task: Task, parent: Parent): AsyncGenerator<CurbEvent, Proposal | undefined> {
  const { place, parts, check } = task;
  const failure = parent.run?.ok === false ? await briefFailure(parent.run, place) : undefined;
  if (task.intent !== "edit" || (failure !== undefined && !(await asksForNewCode(task.text, failure, place))))
    return undefined;
  yield* joinQueued(task.turn.context.journal);
  const excerpts = await likelyCode(task.text, parts.room, place);
  const lead = [
    ...showCode(excerpts),
    ...(failure ? [`\`${check.command}\` fails:\n${failure}`] : []),
    `Task: ${task.text}`,
  ];
  const targets = await changeable(excerpts, task.text, place.workspace);
  const chosen = yield* chooseTargets(task, targets, lead, coverNamedFiles(targets, task.text));
  // Of several, one may need no change. Asked again, the model would make one up, and no check would catch it.
  const maxSamples = chosen.length > 1 ? 1 : parts.scaffold.samples;
  for (const target of chosen) {
    const what = target.definition ? `function ${target.definition.name}` : `text of ${target.name}`;
    const order = `Write the whole ${what}, as it must be when the task is done.`;
    const written = yield* writeCode(task, parent, await asItIsNow(target, task), maxSamples, () => [...lead, order]);
    if (written && !(yield* written.apply())) break;
  }
  return { ...(yield* ordinaryTurn(task, parent)), adds: failure !== undefined };
}

/** A change to one function moves the others of its file. */
async function asItIsNow(target: Target, { place }: Task): Promise<Target> {
  const file = target.definition && (await openSource(target.name, place));
  const definition = file?.outline?.functions.find((each) => each.qualifiedName === target.definition?.qualifiedName);
  return definition ? { name: target.name, file, definition } : target;
}

async function* chooseTargets(
  task: Task,
  targets: readonly Target[],
  lead: readonly string[],
  isAmongThem: boolean,
): AsyncGenerator<CurbEvent, readonly Target[]> {
  if (targets.length <= (isAmongThem ? 1 : 0)) return targets;
  const options = [...new Set(targets.map(labelOf))];
  const none = isAmongThem ? undefined : NONE;
  const question = `Which of these must be changed or created for the task? List only those${none ? `, or say ${none}` : ""}.\n${options.join("\n")}`;
  const request = { system: task.writerPrompt, messages: [[...lead, question].join("\n\n")], next: lead.join("\n\n") };
  const chosen = (yield* task.requests.ask("targets", request, { kind: "list", options, none }))?.split("\n") ?? [];
  return targets.filter((target) => chosen.includes(labelOf(target)));
}
