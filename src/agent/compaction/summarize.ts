import type { Entry, NoticeEntry, Preamble, Transcript } from "../../core/transcript.js";
import type { Model } from "../../models/model.js";
import { summaryNotice, summaryRequest } from "../wording.js";

export interface Reader {
  readonly model: Model;
  readonly preamble: Preamble;
  readonly signal: AbortSignal;
}

interface Wanted {
  readonly maxTokens: number;
  readonly keep: string | undefined;
  readonly standing: ReadonlySet<Entry>;
}

/** A summary of the first of `sources` that leaves room for one. If none does, the last loses its oldest steps. */
export async function summarize(
  { model, preamble, signal }: Reader,
  sources: readonly (readonly Entry[])[],
  { maxTokens, keep, standing }: Wanted,
): Promise<NoticeEntry> {
  for (const entries of [...sources, ...laterHalves(sources.at(-1) ?? [], standing)]) {
    const transcript = { preamble, entries: [...entries, { role: "notice", text: summaryRequest(keep) } as const] };
    if ((await model.measure(transcript, signal)) + maxTokens >= model.info.contextSize) continue;
    const text = await writeSummary(model, transcript, maxTokens, signal);
    // A line that the limit cut could say the opposite of what was meant.
    return { role: "notice", text: summaryNotice(text.slice(0, text.lastIndexOf("\n") + 1)) };
  }
  return { role: "notice", text: summaryNotice("") };
}

/** A summary that the limit cut is read from the step's events, since its result holds none of it. */
export async function writeSummary(
  model: Model,
  transcript: Transcript,
  maxTokens: number,
  signal: AbortSignal,
): Promise<string> {
  const action = { tools: [], prose: true, form: { kind: "summary" } } as const;
  let summary = "";
  const events = model.step({ step: 0, transcript, action, thinking: "off", maxTokens, signal });
  for (let next = await events.next(); ; next = await events.next()) {
    if (next.done) return next.value.fault ? summary : `${next.value.entry.prose}\n`;
    if (next.value.type === "step_started") summary = "";
    else if (next.value.type === "prose_delta") summary += next.value.text;
  }
}

/** Ever fewer of the latest steps, always with the messages that stay. */
function laterHalves(entries: readonly Entry[], standing: ReadonlySet<Entry>): Entry[][] {
  const stepStarts = entries.flatMap(({ role }, index) => (role === "assistant" ? [index] : []));
  const halves: Entry[][] = [];
  for (let count = stepStarts.length >> 1; count > 0; count >>= 1) {
    const from = stepStarts.at(-count) ?? 0;
    halves.push(entries.filter((entry, index) => index >= from || standing.has(entry)));
  }
  return halves;
}
