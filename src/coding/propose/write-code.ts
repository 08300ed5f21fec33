import type { CurbEvent } from "../../core/events.js";
import type { Form } from "../../grammar/form.js";
import { newCallId } from "../../models/action-events.js";
import type { SideRequest } from "../requests.js";
import type { Parent, Task } from "../task.js";
import type { NewText } from "./proposal.js";
import { isWhole, labelOf, type Target } from "./rewrite.js";

const EXPLAIN = "That is done. Tell the user what you changed, in one short sentence.";
/** In tokens: what a piece of code may grow by. */
const MAX_GROWTH = 1000;

/** A file's new text. One with flaws is taken only where the other samples have more. */
export interface CodeDraft {
  readonly text: string;
  readonly flaws: number;
}

export interface CodeRequest {
  /** For each sample of the target, counted from 1 over all proposals. */
  request(sample: number): { readonly paragraphs: readonly string[]; readonly form: Form };
  /** Undefined for a block that changes nothing or is of no use. */
  read(block: string): Promise<CodeDraft | undefined> | AsyncGenerator<CurbEvent, CodeDraft | undefined>;
  readonly maxSamples?: number;
}

export interface WrittenCode extends NewText {
  readonly block: string;
  readonly explanation: SideRequest;
}

/**
 * Has the model write a target as it was trained to, in a fenced block. Undefined where it wrote only copies, broken
 * code, or what has already been tried.
 */
export async function* writeCode(
  task: Task,
  parent: Parent,
  target: Target,
  { request, read, maxSamples = task.parts.scaffold.samples }: CodeRequest,
): AsyncGenerator<CurbEvent, WrittenCode | undefined> {
  const { requests, samples, writerPrompt: system } = task;
  const { name, file, definition } = target;
  const key = `${parent.mark} ${labelOf(target)}`;
  const texts = samples.get(key) ?? [];
  samples.set(key, texts);
  const how = isWhole(target) ? { tool: "write", argument: "content" } : { tool: "edit", argument: "new" };
  const maxTokens =
    definition && file ? definition.end - definition.start : (file?.text.length ?? Infinity) + MAX_GROWTH;
  let best: (WrittenCode & CodeDraft) | undefined;
  for (let count = 0; count < maxSamples && best?.flaws !== 0; count++) {
    const sample = texts.length + 1;
    const { paragraphs, form } = request(sample);
    const [message, next] = [paragraphs.join("\n\n"), request(sample + 1).paragraphs.join("\n\n")];
    const call = { id: newCallId(), ...how };
    const result = yield* requests.write({ system, messages: [message], attempt: sample, next }, form, call, maxTokens);
    const block = result?.entry.prose ?? "";
    const reading = result && read(block);
    const draft = reading && (reading instanceof Promise ? await reading : yield* reading);
    const isRepeat = texts.includes(draft?.text);
    texts.push(draft?.text);
    // A repeat has used its try, but needs no check.
    if (draft && isRepeat) break;
    if (draft && draft.flaws < (best?.flaws ?? Infinity))
      best = { ...draft, name, file, call, block, explanation: { system, messages: [message, block, EXPLAIN] } };
  }
  return best;
}
