import { REPLY_TOOL, type ToolCall, type ToolResult } from "../core/calls.js";
import type { CurbEvent } from "../core/events.js";
import type { Toolbox } from "../tools/toolbox.js";
import { NOT_RUN_BESIDE_INVALID, NOTE_EXPLAINED, NOTE_SHOWN, OUTCOME_UNKNOWN, REPLY_NEEDS_TEXT } from "./wording.js";

export interface Batch {
  readonly step: number;
  readonly work: readonly ToolCall[];
  /** Filled as calls finish, so that what ran is known however the batch ends. */
  readonly results: ToolResult[];
}

/** Runs the batch unless a call in it is invalid, in which case none runs. Returns the first problem. */
export async function* runCalls(
  { step, work, results }: Batch,
  toolbox: Toolbox,
  signal: AbortSignal,
): AsyncGenerator<CurbEvent, string | undefined> {
  if (work.length === 0) return REPLY_NEEDS_TEXT;
  const problems = work.map((call) => toolbox.validate(call));
  const problem = problems.find((each) => each !== undefined);
  if (problem !== undefined) {
    results.push(
      ...work.map(({ name }, at) => ({ tool: name, ok: false, output: problems[at] ?? NOT_RUN_BESIDE_INVALID })),
    );
    for (const result of results) yield { type: "tool_result", step, ...result };
    return problem;
  }
  for await (const event of toolbox.run(work, signal)) {
    if (event.type === "finished") {
      results.push(event.result);
      yield { type: "tool_result", step, ...event.result };
    } else {
      const { name, args } = work[event.index] as ToolCall;
      yield { type: "tool_call", step, tool: name, args };
    }
  }
  return undefined;
}

/** A result for each call as written, progress notes too, since a model pairs the two by position. */
export function resultsForModel(calls: readonly ToolCall[], batch: Batch, explainNotes: boolean): ToolResult[] {
  const results = [...batch.results];
  const firstNote = calls.findIndex(({ name }) => name === REPLY_TOOL);
  return calls.map(({ name }, index) => {
    if (name !== REPLY_TOOL) return results.shift() ?? { tool: name, ok: false, output: OUTCOME_UNKNOWN };
    if (batch.work.length === 0) return { tool: name, ok: false, output: REPLY_NEEDS_TEXT };
    return { tool: name, ok: true, output: explainNotes && index === firstNote ? NOTE_EXPLAINED : NOTE_SHOWN };
  });
}
