import { setTimeout as sleep } from "node:timers/promises";
import type { Preamble, Transcript } from "../../core/transcript.js";
import { type Model, stepBudget } from "../../models/model.js";
import type { Thinking } from "../../thinking/setting.js";
import { overriding } from "./overriding.js";

/** For a server to notice a dropped request. Until it does, it would send the next one to a cold slot. */
const SLOT_RELEASE_MS = 1000;

/** Opens each conversation with `tag`, a subagent's too, so that nothing cached matches past the system prompt. */
export function tagged(model: Model, tag: string): Model {
  const withTag = ({ preamble, entries }: Transcript): Transcript => ({
    preamble,
    entries: entries.map((entry, index) =>
      index === 0 && entry.role === "user" ? { ...entry, preface: `${tag}\n${entry.preface ?? ""}` } : entry,
    ),
  });
  return overriding(model, {
    step: (request) => model.step({ ...request, transcript: withTag(request.transcript) }),
    measure: (transcript, signal) => model.measure(withTag(transcript), signal),
    summarize: (transcript, maxTokens, signal) => model.summarize(withTag(transcript), maxTokens, signal),
    fork: async (signal) => tagged(await model.fork(signal), tag),
  });
}

/** Has the engine read the system prompt before the clock starts, so that every cell begins as warm as the next. */
export async function warmUp(model: Model, preamble: Preamble, thinking: Thinking | undefined): Promise<void> {
  const transcript = { preamble, entries: [{ role: "user", text: "Hello." } as const] };
  const { signal } = new AbortController();
  if (model.info.ownsPrompt) return void (await model.summarize(transcript, 1, signal));
  // The chat engine's summaries leave the tools out of the prompt.
  const action = { tools: preamble.tools, prose: true };
  const request = { step: 1, transcript, action, thinking: stepBudget(model.info, thinking, []), signal };
  for await (const { type } of model.step(request)) {
    if (type === "thought_delta" || type === "action_delta") break;
  }
  await sleep(SLOT_RELEASE_MS);
}
