import type { ControlledEvaluateInputItem, LlamaContextSequence, Token } from "node-llama-cpp";
import type { ScoredToken } from "../../engine.js";
import type { Lease } from "../work-queue.js";
import { bytesOf } from "./spelling.js";

const RIVALS = 3;
/** A batch can't be interrupted, and llama.cpp keeps a whole vocabulary's logits for each of its tokens. */
const BATCH = 64;

/** Scores the prompt's tokens from `from` on. `sequence` holds a start of the prompt that ends before them. */
export async function scoreTokens(
  sequence: LlamaContextSequence,
  prompt: readonly Token[],
  from: number,
  lease: Lease,
): Promise<ScoredToken[]> {
  const { model } = sequence;
  const itemAt = (index: number): ControlledEvaluateInputItem => {
    const [token, next] = prompt.slice(index, index + 2) as [Token, Token];
    const filter = { tokens: [next], includeTop: RIVALS + 1 };
    return index + 1 < from ? token : [token, { generateNext: { logits: { filter } } }];
  };
  const scored: ScoredToken[] = [];
  for (let start = sequence.nextTokenIndex; start < prompt.length - 1; start += BATCH) {
    const items = Array.from({ length: Math.min(BATCH, prompt.length - 1 - start) }, (_, at) => itemAt(start + at));
    const outputs = await lease.run(() => sequence.controlledEvaluate(items));
    for (const [at, output] of outputs.entries()) {
      const logits = output?.next.logits;
      if (!logits) continue;
      const real = prompt[start + at + 1] as Token;
      const rivals = [...logits]
        .filter(([token]) => token !== real && model.getTokenAttributes(token).normal)
        .map(([token, logit]) => ({ bytes: bytesOf(model, token), lead: logit - (logits.get(real) as number) }))
        .sort((a, b) => b.lead - a.lead);
      scored.push({ bytes: bytesOf(model, real), rivals: rivals.slice(0, RIVALS) });
    }
  }
  return scored;
}
