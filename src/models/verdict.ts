import { REPLY_TOOL, type ToolCall } from "../core/calls.js";
import type { NoticeEntry, ResultsEntry } from "../core/transcript.js";
import type { Fault, StepResult } from "./model.js";

export type Verdict =
  | { readonly kind: "reply"; readonly text: string; readonly notes: readonly string[] }
  | { readonly kind: "run"; readonly notes: readonly string[] }
  /** Nothing runs. `told` says why to the model, with a result for each call if it made any. */
  | { readonly kind: "repair" | "fail"; readonly problem: string; readonly told: NoticeEntry | ResultsEntry };

export interface Criteria {
  /** These two answer in words for the model, or with nothing where all is well. */
  problemWithCall(call: ToolCall): string | undefined;
  problemWithReply?(text: string): string | undefined;
  /** Whether `reply` is the loop's own tool, and not a client's. */
  readonly hasReplyTool: boolean;
  /** False where this step is itself a repair, or the last. */
  readonly mayRepair: boolean;
}

const REPLY_NEEDS_TEXT = 'Not run: reply needs "text", a string. Call it again with your answer.';
const NOT_RUN_BESIDE_INVALID = "Not run, because another call in this step was invalid. Send it again.";

/** Prose alone is the reply, whatever its words. Beside other calls, prose and a `reply` are progress notes. */
export function judgeStep({ entry, fault }: Pick<StepResult, "entry" | "fault">, criteria: Criteria): Verdict {
  const { prose, calls } = entry;
  const kind = criteria.mayRepair ? "repair" : "fail";
  if (calls.length === 0) {
    const problem = fault ? describeFault(fault) : criteria.problemWithReply?.(prose);
    if (problem === undefined) return { kind: "reply", text: prose, notes: [] };
    return { kind, problem, told: { role: "notice", text: problem } };
  }

  const isReply = ({ name }: ToolCall): boolean => criteria.hasReplyTool && name === REPLY_TOOL;
  const problems = calls.map((call) => {
    if (!isReply(call)) return criteria.problemWithCall(call);
    return typeof call.args.text === "string" ? undefined : REPLY_NEEDS_TEXT;
  });
  const problem = problems.find((each) => each !== undefined);
  if (problem !== undefined) {
    const results = calls.map(({ name }, at) => ({
      tool: name,
      ok: false,
      output: problems[at] ?? NOT_RUN_BESIDE_INVALID,
    }));
    return { kind, problem, told: { role: "results", results } };
  }

  const texts = [prose, ...calls.filter(isReply).map(({ args }) => args.text as string)];
  const text = calls.every(isReply) ? texts.pop() : undefined;
  const notes = texts.filter((note) => note.trim() !== "");
  return text === undefined ? { kind: "run", notes } : { kind: "reply", text, notes };
}

function describeFault(fault: Fault): string {
  switch (fault.kind) {
    case "truncated":
      return "Your output was cut off at the length limit, so nothing ran. Send a shorter call; write a large file in parts.";
    case "repetition":
      return "Your output kept repeating the same text, so it was stopped and nothing ran. Send it again without the repetition.";
    case "malformed":
      return `Your call could not be read (${fault.detail}), so nothing ran. Send it again, whole.`;
  }
}
