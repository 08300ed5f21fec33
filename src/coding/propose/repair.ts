// For a failing check: the model writes a suspect again, and the check picks what to keep of that.

import type { CurbEvent } from "../../core/events.js";
import { SMALL_FILE_CHARS } from "../locate/show.js";
import type { Parent, Task } from "../task.js";
import { showSuspect } from "./brief.js";
import { EditSearch } from "./edit-search.js";
import { editsBetween, type LineEdit, withEdits } from "./edits.js";
import { applyPatch, type Proposal } from "./proposal.js";
import { codeForm, labelOf, rewriteFrom } from "./rewrite.js";
import { type Bug, bugOf, type Suspect, shareOfSuspicion } from "./suspects.js";
import { writeCode } from "./write-code.js";

/** A longer function leans on code that the model is not shown, and its docstring is too little to write it from. */
const MAX_HIDDEN_CHARS = 300;
/** More edits than this make a new text, and no set of separate changes. */
const MAX_SEPARATE_EDITS = 8;

/** The model writes a suspect whole. Every other time, a function with a docstring is written from that alone. */
export async function* proposeDefinition(task: Task, parent: Parent): AsyncGenerator<CurbEvent, Proposal | undefined> {
  const bug = await bugOf(task, parent);
  const suspect = bug && nextSuspect(task, parent, bug);
  if (!suspect) return undefined;
  const { file, definition } = suspect;
  const isKnowable =
    file.text.length <= SMALL_FILE_CHARS || suspect.end - (definition?.codeStart ?? 0) <= MAX_HIDDEN_CHARS;
  const canHide = task.parts.scaffold.hidesBug && definition?.documented && isKnowable;
  const target = labelOf(suspect);
  task.triedFrom(parent).target(target).proposals++;
  const search = new EditSearch(task, parent, file);
  const written = yield* writeCode(task, parent, suspect, {
    request(count) {
      const hidesCode = Boolean(canHide) && count % 2 === 0;
      const paragraphs = [...bug.lead, showSuspect(suspect, hidesCode), orderFor(suspect, hidesCode)];
      return { paragraphs, form: codeForm(suspect) };
    },
    // biome-ignore lint/correctness/useYield: Other readers put questions to the model.
    async *read(block) {
      const text = await rewriteFrom(block, suspect, task.text);
      return text === undefined ? undefined : { text, flaws: 0 };
    },
    async *passes(text) {
      yield* tryParts(task, search, editsBetween(file.text, text));
      return search.best?.ok === true;
    },
  });
  if (!written) return { patch: { target, calls: [] } };
  const text = yield* bestPartOf(task, search, suspect, written.text);
  const patch = { target, calls: yield* applyPatch(task, parent, [{ ...written, file, text }]) };
  return patch.calls.length > 0 ? { patch, explanation: written.explanation } : undefined;
}

async function* bestPartOf(
  task: Task,
  search: EditSearch,
  { file }: Suspect,
  text: string,
): AsyncGenerator<CurbEvent, string> {
  const edits = editsBetween(file.text, text);
  if (!task.parts.scaffold.splitsPatches || (edits.length === 1 && search.isNew) || !file.outline?.parses) return text;
  yield* tryParts(task, search, edits);
  yield* search.combine();
  const best = yield* search.smallest();
  return best ? withEdits(file.text, best.edits) : text;
}

/** A rewrite often mends one line and spoils another, or changes lines that were right. */
async function* tryParts(task: Task, search: EditSearch, edits: readonly LineEdit[]): AsyncGenerator<CurbEvent> {
  yield* search.tryEach([edits]);
  if (!task.parts.scaffold.splitsPatches || edits.length > MAX_SEPARATE_EDITS) return;
  yield* search.tryEach(edits.map((edit) => [edit]));
  yield* search.tryEach(edits.map((left) => edits.filter((edit) => edit !== left)));
}

function orderFor({ name, definition, stretch }: Suspect, hidesCode: boolean): string {
  if (stretch) return "This code has a bug. Write it again, corrected.";
  const brevity = definition?.docstring ? ", with no docstring and no comments" : "";
  if (hidesCode) return `Write the function ${definition?.name}${brevity}.`;
  return `${definition?.name ?? name} has a bug. Write the corrected ${definition ? "function" : "file"}${brevity}.`;
}

/** The first suspect gets twice the tries of the second, three times those of the third, and more where they score lower. */
function nextSuspect(task: Task, parent: Parent, bug: Bug): Suspect | undefined {
  const { suspects } = bug;
  const turns = suspects.map(
    (suspect, rank) => ((triesOf(task, parent, suspect) + 1) * (rank + 1)) / shareOfSuspicion(suspect, bug),
  );
  return suspects[turns.lastIndexOf(Math.min(...turns))];
}

function triesOf(task: Task, parent: Parent, suspect: Suspect): number {
  return task.triedFrom(parent).target(labelOf(suspect)).proposals;
}
