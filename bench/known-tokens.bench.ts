/** Usage: npx tsx bench/known-tokens.bench.ts [MODEL]. Forced text and drafts, each against the same step without. */

import { Bench } from "tinybench";
import { compareOnSteps, SOURCE } from "./greedy-steps.js";
import { median, report } from "./report.js";
import { ONCE, openBareSequence, openEngine } from "./trained-model.js";

const engine = await openEngine();
await compareOnSteps({
  neither: { engine, sampleAll: true, draftFrom: undefined },
  "forced text": { engine, draftFrom: undefined },
  "forced text and drafts": { engine },
});
await engine.dispose();

// What bounds the gains: a batch of known tokens on the bare engine, against one token.
const sequence = await openBareSequence();
const tokens = sequence.model.tokenize(SOURCE);
const batches = new Bench({ ...ONCE, iterations: 5 });
for (const size of [1, 4, 8, 16]) {
  batches.add(`${size}`, () => sequence.evaluateWithoutGeneratingNewTokens(tokens.slice(0, size)), { async: true });
}
await batches.run();
for (const { name } of batches.tasks.slice(1)) {
  report(`a batch of ${name} / one token`, median(batches, name) / median(batches, "1"));
}
await sequence.model.dispose();
