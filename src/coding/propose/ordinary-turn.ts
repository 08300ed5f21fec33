import type { Reply } from "../../agent/hooks.js";
import type { StepOptions } from "../../agent/model-step.js";
import { InvalidStepsError } from "../../agent/turn.js";
import type { CurbEvent } from "../../core/events.js";
import { describeSuspects } from "../locate/show.js";
import type { Parent, Task } from "../task.js";
import { stands } from "../verify/candidate.js";
import { grounding } from "./grounding.js";
import type { Proposal } from "./proposal.js";

/** A small model that has not found the change in this many steps with its tools only repeats itself. */
const CLOSING_STEPS = 6;

/** The model works with its tools until it replies. A reply that leaves the check failing goes back to it for repair. */
export async function* ordinaryTurn(task: Task, parent: Parent): AsyncGenerator<CurbEvent, Proposal> {
  const { turn, check, workspace } = task;
  const givesUp = (): boolean => turn.forced === "loop_guard" && check.latest?.ok === false && task.mayRetry;
  let reply = yield* steps(task, givesUp);
  let run = yield* check.current();
  for (let repairs = 0; reply && repairs < task.parts.scaffold.repairsInPlace; repairs++) {
    if (turn.isOver || stands(task, parent, { run })) break;
    const { mark } = workspace;
    yield* task.tellFailure(run);
    const next = yield* steps(task, givesUp);
    run = yield* check.current();
    // A model that answers again with nothing changed has said its piece, and its first answer was the fuller one.
    if (next && !run?.ok && workspace.changesSince(mark).length === 0) break;
    reply = next;
  }
  return { reply, run };
}

/** A last, short try with tools, for what no sampled patch could do. It ends as soon as the check passes, and is a trial. */
export async function* closingTurn(task: Task, parent: Parent): AsyncGenerator<CurbEvent, Proposal> {
  const { turn, workspace, check } = task;
  turn.startAfresh();
  task.calls.tried = 0;
  await workspace.beginTrial(parent.mark);
  task.log.markConversation({ trial: true });
  try {
    for (let count = 0; count < CLOSING_STEPS && !turn.forced; count++) {
      const { mark } = workspace;
      const reply = yield* turn.step({ ...(await optionsFor(task)), attempt: 1 });
      if (reply) return { reply };
      const run = workspace.changesSince(mark).length > 0 ? yield* check.current() : undefined;
      if (run?.ok) return { run };
      yield* task.tellFailure(run);
    }
  } catch (error) {
    // The search has a true result to report, which a stumble at its end must not replace.
    if (!(error instanceof InvalidStepsError)) throw error;
  }
  return {};
}

async function* steps(task: Task, givesUp: () => boolean): AsyncGenerator<CurbEvent, Reply | undefined> {
  while (!givesUp()) {
    await tellSuspects(task);
    const reply = yield* task.turn.step(await optionsFor(task));
    if (reply) return reply;
  }
  return undefined;
}

/** Once, beside a check's first failure. They need tests that pass, since those are what narrows them down. */
async function tellSuspects(task: Task): Promise<void> {
  const { check, workspace, turn, parts, log } = task;
  const { mark, run } = check.start ?? {};
  if (!parts.scaffold.tellsSuspects || task.hasOldFailure) return;
  if (log.isResumed || task.toldSuspectsOf === run || !run?.report?.counts.passed) return;
  task.toldSuspectsOf = run;
  const suspects = run.ok || workspace.changesSince(mark ?? 0).length > 0 ? [] : await task.locate(run);
  if (suspects.length > 1) turn.tell(describeSuspects(suspects), true);
}

async function optionsFor(task: Task): Promise<StepOptions> {
  const { parts, turn, log, calls } = task;
  if (turn.context.isPlanning()) return {};
  // The command that the user asked for may be one that only looks.
  const hasActed = calls.tried > 0 || (task.intent === "command" && calls.looks > 0);
  const options = { mustAct: task.asksForChange && !hasActed, attempt: log.attempt };
  if (!parts.scaffold.groundsCalls) return options;
  const { entries } = turn.context.journal;
  const byTool = await grounding(
    task.place,
    task.text,
    entries.slice(entries.findLastIndex(({ role }) => role === "user")),
  );
  return { ...options, narrowed: new Map([...byTool].filter(([tool]) => parts.builtins.has(tool))) };
}
