import { REPLY_TOOL, type ToolCall, type ToolResult } from "../core/calls.js";
import type { CurbEvent } from "../core/events.js";
import type { TurnContext } from "./turn-context.js";
import { NOT_RUN_BESIDE_INVALID, NOTE_EXPLAINED, NOTE_SHOWN, REPLY_NEEDS_TEXT } from "./wording.js";

export interface Batch {
  readonly step: number;
  /** As the model wrote them, progress notes among them. */
  readonly calls: readonly ToolCall[];
  readonly explainNotes: boolean;
}

export interface Outcome {
  /** Of the calls other than `reply`. */
  readonly results: readonly ToolResult[];
  /** Set when a call was invalid, and so none ran. */
  readonly problem?: string;
}

/** Runs a step's calls and records a result for each. A result is in the log before anyone hears of it. */
export async function* runCalls(batch: Batch, context: TurnContext): AsyncGenerator<CurbEvent, Outcome> {
  const { step, calls } = batch;
  const { journal, toolbox, sideEvents, signal } = context;
  const work = calls.filter(({ name }) => name !== REPLY_TOOL);
  const positionOf = (index: number): number => calls.indexOf(work[index] as ToolCall);
  const results: ToolResult[] = [];
  const finish = async (result: ToolResult): Promise<CurbEvent> => {
    journal.append({ type: "result", call: positionOf(results.length), result });
    results.push(result);
    await journal.written();
    return { type: "tool_result", step, ...result };
  };

  for (const [call, result] of replyResults(batch, work.length > 0)) journal.append({ type: "result", call, result });
  if (work.length === 0) return { results, problem: REPLY_NEEDS_TEXT };

  const problems = work.map((call) => toolbox.validate(call));
  const problem = problems.find((each) => each !== undefined);
  if (problem !== undefined) {
    for (const [index, { name }] of work.entries()) {
      yield await finish({ tool: name, ok: false, output: problems[index] ?? NOT_RUN_BESIDE_INVALID });
    }
    return { results, problem };
  }

  const running = toolbox.run(work, signal);
  for (;;) {
    const { done, value: event } = yield* sideEvents.during(running.next());
    if (done) return { results };
    if (event.type === "finished") {
      yield await finish(event.result);
      continue;
    }
    const call = work[event.index] as ToolCall;
    if (toolbox.effectsOf(call) !== "read") {
      journal.append({ type: "started", call: positionOf(event.index) });
      await journal.synced();
    }
    yield { type: "tool_call", step, tool: call.name, args: call.args };
  }
}

/** A reply that did not end the turn gets a result too, since a model pairs calls and results by position. */
function replyResults({ calls, explainNotes }: Batch, areNotes: boolean): [number, ToolResult][] {
  const positions = calls.flatMap(({ name }, position) => (name === REPLY_TOOL ? [position] : []));
  return positions.map((position, count) => {
    const note = explainNotes && count === 0 ? NOTE_EXPLAINED : NOTE_SHOWN;
    return [position, { tool: REPLY_TOOL, ok: areNotes, output: areNotes ? note : REPLY_NEEDS_TEXT }];
  });
}
