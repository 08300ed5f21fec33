/** Usage: npx tsx bench/known-tokens.bench.ts [MODEL]. Forced text and drafts, each against the same step without. */

import { Bench } from "tinybench";
import type { Entry } from "../src/core/transcript.js";
import type { GenerateRequest } from "../src/engines/engine.js";
import type { StepRequest } from "../src/models/model.js";
import { median, report } from "./report.js";
import { modelThrough, ONCE, openBareSequence, openEngine, request, TOOLS, task, timeStep } from "./trained-model.js";

type Features = Pick<GenerateRequest, "sampleAll" | "draftFrom">;

const NEITHER: Features = { sampleAll: true, draftFrom: undefined };
const FORCED: Features = { draftFrom: undefined };
const BOTH: Features = {};

const engine = await openEngine();

/** Times a greedy step under each set of features, with its prompt read beforehand. */
async function compare(name: string, step: StepRequest, arms: Record<string, Features>): Promise<void> {
  const greedy = { ...step, sampling: { temperature: 0 } };
  await timeStep(await modelThrough(engine, (sent) => ({ ...sent, maxTokens: 1 })), greedy);
  const outputs = new Set<string | undefined>();
  const bench = new Bench({ ...ONCE, iterations: 2 });
  for (const [arm, features] of Object.entries(arms)) {
    const model = await modelThrough(engine, (sent) => ({ ...sent, ...features }));
    bench.add(arm, async () => outputs.add((await timeStep(model, greedy)).entry.sampled?.text), { async: true });
  }
  await bench.run();
  const [base = "", ...others] = Object.keys(arms);
  report(`${name}, ${base} (s)`, median(bench, base) / 1000);
  console.log(`${name}, distinct outputs: ${JSON.stringify([...outputs])}`);
  // Batches round differently, which can tip a near tie. The times are then of different work.
  if (outputs.size > 1) return;
  for (const arm of others) report(`${name}, speed with ${arm}`, median(bench, base) / median(bench, arm));
}

const SOURCE = `def shipping_cost(order, rates):
    weight = sum(item.weight * item.quantity for item in order.items)
    return round(rates[order.country] * weight + order.handling_fee, 2)
`;
const afterRead: Entry[] = [
  task("In util.py, replace the whole return line with one that rounds to 3 places instead of 2."),
  {
    role: "assistant",
    prelude: "disabled",
    reasoning: "",
    prose: "",
    calls: [{ name: "read", args: { path: "util.py" } }],
  },
  { role: "results", results: [{ tool: "read", ok: true, output: SOURCE }] },
];

const all = { neither: NEITHER, "forced text": FORCED, "forced text and drafts": BOTH };
await compare("a short call", request([task("What does main.py print?")], "off"), all);
const onlyEdit = { tools: TOOLS.filter(({ name }) => name === "edit"), prose: false };
await compare("an edit", { ...request(afterRead, "off"), action: onlyEdit }, all);
await compare("a thought of 64 tokens and a call", request([task("Find the bug in util.py.")], 64), {
  "forced text": FORCED,
  "forced text and drafts": BOTH,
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
