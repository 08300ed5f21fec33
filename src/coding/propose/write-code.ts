import type { CurbEvent } from "../../core/events.js";
import { newCallId } from "../../models/action-events.js";
import { wordsIn } from "../context/mentions.js";
import type { SideRequest } from "../requests.js";
import type { Parent, Task } from "../task.js";
import { applyCall, type Patch } from "./proposal.js";
import { codeForm, labelOf, rewriteFrom, type Target } from "./rewrite.js";

const EXPLAIN = "The check passes now. Tell the user what you changed, in one short sentence.";

export interface WrittenCode {
  readonly patch: Patch;
  readonly explanation: SideRequest;
  /** Makes the call. False where it was refused or failed. */
  apply(): AsyncGenerator<CurbEvent, boolean>;
}

export function samplesOf({ samples }: Task, { mark }: Parent, target: Target): number {
  return samples.get(`${mark} ${labelOf(target)}`) ?? 0;
}

/**
 * Has the model write a target as it was trained to, whole and in a fenced block. Undefined where it wrote only copies,
 * broken code, or what has already been tried. `paragraphs` gives the request for each sample.
 */
export async function* writeCode(
  task: Task,
  parent: Parent,
  target: Target,
  maxSamples: number,
  paragraphs: (sample: number) => readonly string[],
): AsyncGenerator<CurbEvent, WrittenCode | undefined> {
  const { requests, turn, writerPrompt: system } = task;
  const { file, definition } = target;
  const label = labelOf(target);
  const oldChars = file?.text.slice(definition?.start, definition?.end).length ?? Infinity;
  const how = definition ? { tool: "edit", argument: "new" } : { tool: "write", argument: "content" };
  const tried = task.log.all("candidate").flatMap((each) => (each.parent === parent.mark && each.patch?.calls) || []);
  for (let count = 0; count < maxSamples; count++) {
    const sample = samplesOf(task, parent, target) + 1;
    const message = paragraphs(sample).join("\n\n");
    const id = newCallId();
    const request = { system, messages: [message], attempt: sample, next: paragraphs(sample + 1).join("\n\n") };
    const result = yield* requests.write(request, codeForm(target), { id, ...how }, oldChars);
    task.samples.set(`${parent.mark} ${label}`, sample);
    const { call } = (result && (await rewriteFrom(result.entry.prose, target, wordsIn(task.text)))) ?? {};
    if (!result || !call) continue;
    // A repeat has used its try, but needs no check.
    if (tried.some((each) => JSON.stringify(each) === JSON.stringify(call))) return undefined;
    return {
      patch: { target: label, calls: [call] },
      explanation: { system, messages: [message, result.entry.prose, EXPLAIN] },
      async *apply() {
        if (file && !definition) turn.context.toolbox.noteShown(file.target, file.bytes);
        yield { type: "call_delta", step: turn.nextStep, id, tool: call.name, phase: "finished", text: "" };
        return yield* applyCall(task, { ...call, id });
      },
    };
  }
  return undefined;
}
