import type { HookedCall, Reply } from "../../agent/hooks.js";
import type { ToolCall } from "../../core/calls.js";
import type { CurbEvent } from "../../core/events.js";
import { newCallId } from "../../models/action-events.js";
import type { CallOptions } from "../../tools/toolbox.js";
import type { SourceFile } from "../context/source-file.js";
import type { SideRequest } from "../requests.js";
import type { Parent, Task } from "../task.js";
import type { CheckRun } from "../verify/check-run.js";
import { editRefused, ONE_QUESTION_A_SEARCH } from "../wording.js";
import { editCalls } from "./edits.js";

/** A change that curb has sampled from the model, outside the conversation. */
export interface Patch {
  /** The label of what it replaces. */
  readonly target: string;
  /** The calls that apply it. There are none where the model wrote nothing usable, or they can't be made again. */
  readonly calls: readonly ToolCall[];
}

/** One try, which is already in the files. */
export interface Proposal {
  /** Absent where the model worked with its tools. */
  readonly patch?: Patch;
  /** It does what the task asks for, and is not meant to mend what else fails. */
  readonly adds?: boolean;
  readonly reply?: Reply;
  /** With no reply, what curb says of a patch that the model never wrote out. */
  readonly summary?: string;
  /** Or else the request that has the model tell the user what it did. */
  readonly explanation?: SideRequest;
  /** What the check says of it, where that is already known. */
  readonly run?: CheckRun;
}

/** One way to get a patch. Undefined where it has nothing to offer, and the next one is asked. */
export type Proposer = (task: Task, parent: Parent) => AsyncGenerator<CurbEvent, Proposal | undefined>;

/** A file as a proposer would have it. */
export interface NewText {
  readonly name: string;
  /** Absent for a new file. */
  readonly file?: SourceFile;
  readonly text: string;
  /** The call that people saw being written, where the model wrote this text. */
  readonly call?: { readonly id: string; readonly tool: string };
}

/**
 * Puts sampled texts in the files by ordinary calls, and returns those that were made. From here on the files and the
 * conversation return to the parent if the turn stops, until the solver keeps them.
 */
export async function* applyPatch(
  task: Task,
  parent: Parent,
  texts: readonly NewText[],
): AsyncGenerator<CurbEvent, ToolCall[]> {
  const { workspace, log, turn } = task;
  await workspace.beginTrial(parent.mark);
  log.markConversation({ trial: true });
  const made: ToolCall[] = [];
  for (const { name: path, file, text, call: shown } of texts) {
    const isWrite = !file?.text || shown?.tool === "write";
    if (file && isWrite) turn.context.toolbox.noteShown(file.target, file.bytes);
    const calls = isWrite ? [{ name: "write", args: { path, content: text } }] : await editCalls(path, file.text, text);
    for (const [index, call] of calls.entries()) {
      const id = (index === 0 && shown?.id) || newCallId();
      if (id === shown?.id)
        yield { type: "call_delta", step: turn.nextStep, id, tool: call.name, phase: "finished", text: "" };
      if (!(yield* applyCall(task, { ...call, id }))) {
        keepTrial(task);
        return made;
      }
      made.push(call);
    }
  }
  return made;
}

/** Ends a trial, and keeps its files and conversation. */
export function keepTrial({ workspace, log }: Task): void {
  log.markConversation();
  workspace.endTrial();
}

/** Makes a sampled edit as an ordinary call. */
export async function* applyCall(task: Task, call: HookedCall): AsyncGenerator<CurbEvent, boolean> {
  if (task.turn.forced === "max_steps") return false;
  // Sampled calls may well repeat, and are no loop of the model's.
  task.turn.startAfresh();
  return (yield* task.turn.perform(call, askingOnce(task))).ok;
}

/** What the check says of an edit to the parent, which is then taken back. It is no step, and the model never sees it. */
export async function* tryCall(
  task: Task,
  parent: Parent,
  call: ToolCall,
): AsyncGenerator<CurbEvent, CheckRun | undefined> {
  const { workspace, turn, check } = task;
  await workspace.beginTrial(parent.mark);
  try {
    const { result, refused } = yield* turn.performUnseen({ ...call, id: newCallId() }, askingOnce(task));
    if (refused) {
      await task.calls.count({ ...result, refused });
      turn.tell(editRefused(String(call.args.path), result.output));
    }
    return result.ok && parent.run ? await check.probe(parent.run) : undefined;
  } finally {
    await workspace.fallBack();
    turn.context.toolbox.forget();
    turn.context.toolbox.noteOutsideChange();
  }
}

/** Under a check, the user's leave for the first sampled edit covers the others. */
function askingOnce(task: Task): CallOptions {
  return {
    async approve(request, ask) {
      if (request.scope !== "tool" || task.check.command === undefined) return ask(request);
      if (task.searchAllowed) return { allow: true };
      const approval = await ask({ ...request, reason: `${request.reason} ${ONE_QUESTION_A_SEARCH}` });
      task.searchAllowed = approval.allow;
      return approval;
    },
  };
}
