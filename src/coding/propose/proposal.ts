import type { HookedCall, Reply } from "../../agent/hooks.js";
import type { ToolCall } from "../../core/calls.js";
import type { CurbEvent } from "../../core/events.js";
import type { CallOptions } from "../../tools/toolbox.js";
import type { SideRequest } from "../requests.js";
import type { Parent, Task } from "../task.js";
import type { CheckRun } from "../verify/check-run.js";
import { ONE_QUESTION_A_SEARCH } from "../wording.js";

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
  /** It only adds what the task names and the workspace lacked. */
  readonly adds?: boolean;
  readonly reply?: Reply;
  /** With no reply, the request that has the model tell the user what it did. */
  readonly explanation?: SideRequest;
  /** What the check says of it, where that is already known. */
  readonly run?: CheckRun;
}

/** One way to get a patch. Undefined where it has nothing to offer, and the next one is asked. */
export type Proposer = (task: Task, parent: Parent) => AsyncGenerator<CurbEvent, Proposal | undefined>;

/** From here on the files and the conversation return to the parent if the turn stops, until the solver keeps them. */
export async function beginTrial({ workspace, log }: Task, { mark }: Parent): Promise<void> {
  await workspace.beginTrial(mark);
  log.markConversation({ trial: true });
}

/** For a trial that turns out to be none, such as one whose edit was refused. */
export function endTrial({ workspace, log }: Task): void {
  log.markConversation();
  workspace.endTrial();
}

/** Makes a sampled edit as an ordinary call. Under a check, the user's leave for the first covers the others. */
export async function* applyCall(task: Task, call: HookedCall): AsyncGenerator<CurbEvent, boolean> {
  if (task.turn.forced === "max_steps") return false;
  const approve: CallOptions["approve"] = async (request, ask) => {
    if (request.scope !== "tool" || task.check.command === undefined) return ask(request);
    if (task.searchAllowed) return { allow: true };
    const approval = await ask({ ...request, reason: `${request.reason} ${ONE_QUESTION_A_SEARCH}` });
    task.searchAllowed = approval.allow;
    return approval;
  };
  // Sampled calls may well repeat, and are no loop of the model's.
  task.turn.startAfresh();
  return (yield* task.turn.perform(call, { approve })).ok;
}
