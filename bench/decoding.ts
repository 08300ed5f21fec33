// A step's decoding under its grammar, against as many tokens from the bare engine.

import type { Token } from "node-llama-cpp";
import type { TokenEngine } from "../src/engines/engine.js";
import type { StepRequest } from "../src/models/model.js";
import { report } from "./report.js";
import { modelThrough, openBareSequence, profile, timeStep } from "./trained-model.js";

const ROUNDS = 3;

export async function compareDecoding(measure: string, engine: TokenEngine, step: StepRequest): Promise<void> {
  const bare = await openBareSequence();
  let prompt: Token[] = [];
  // Known tokens are left out, so that the grammar's own cost shows.
  const model = await modelThrough(engine, (sent) => {
    prompt = sent.prompt as Token[];
    return { ...sent, sampleAll: true, draftFrom: undefined };
  });

  async function bareMs(tokenCount: number): Promise<number> {
    await bare.adaptStateToTokens(prompt.slice(0, -1), false);
    const times: number[] = [];
    const options = { ...profile.sampling("bounded"), seed: 1, yieldEogToken: true };
    for await (const _ of bare.evaluate(prompt.slice(bare.nextTokenIndex), options)) {
      if (times.push(performance.now()) === tokenCount) break;
    }
    return (times.at(-1) ?? 0) - (times[0] ?? 0);
  }

  const ratios: number[] = [];
  for (let round = 0; round < ROUNDS; round++) {
    const { usage, firstMs, restMs } = await timeStep(model, step);
    const ratio = (await bareMs(usage.completionTokens)) / restMs;
    ratios.push(ratio);
    console.log(`  ${ratio.toFixed(2)} over ${usage.completionTokens} tokens, the first after ${firstMs.toFixed()} ms`);
  }
  report(`${measure}, curb / bare engine`, ratios.sort()[ROUNDS >> 1] ?? Number.NaN, "0.95 or more");
  await bare.model.dispose();
}
