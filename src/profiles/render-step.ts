import { control, joinSegments, type Segment, untrusted } from "../core/segments.js";
import type { AssistantEntry, PreludeVariant } from "../core/transcript.js";
import type { ThoughtSyntax } from "../grammar/prelude.js";
import type { CallSyntax } from "./profile.js";

export interface StepSyntax {
  readonly thought?: ThoughtSyntax;
  readonly calls: CallSyntax;
  /** What the prompt ends with before a step. */
  opening(prelude: PreludeVariant): string;
}

/** A past step: as it was sampled or, where that is not known, as the template would write it. */
export function renderStep(entry: AssistantEntry, { thought, calls, opening }: StepSyntax): Segment[] {
  if (entry.sampled) return [control(opening(entry.prelude)), { kind: "sampled", ...entry.sampled }];

  const reasoning = entry.reasoning.trim();
  const prelude =
    thought && reasoning
      ? [control(opening("bounded") + thought.open), untrusted(reasoning), control(`\n${thought.close}${thought.gap}`)]
      : [control(opening("disabled"))];
  const rendered = entry.calls.map((call) => [control(calls.open), ...calls.render(call), control(calls.close)]);
  return [
    ...prelude,
    untrusted(entry.prose),
    control(entry.prose && rendered.length > 0 ? calls.afterProse : ""),
    ...joinSegments(rendered, calls.separator),
  ];
}
