/** Usage: npx tsx bench/steps.bench.ts [MODEL]. Runs a trained model in-process, so it takes minutes. */

import type { Token } from "node-llama-cpp";
import { Bench } from "tinybench";
import type { ToolSpec } from "../src/core/calls.js";
import type { GenerateRequest } from "../src/engines/engine.js";
import type { GrammarModel } from "../src/models/grammar-model.js";
import type { StepResult } from "../src/models/model.js";
import { median, report } from "./report.js";
import {
  modelThrough,
  ONCE,
  openBareSequence,
  openEngine,
  profile,
  request,
  TOOLS,
  task,
  timeStep,
} from "./trained-model.js";

const DECODE_ROUNDS = 3;

// Each start has an engine of its own and another task, so the second shares only the saved system prompt.
const starts = new Bench(ONCE);
for (const [name, text] of Object.entries({ cold: "What does main.py print?", warm: "Fix the typo in README.md." })) {
  const firstToken = async () => {
    const engine = await openEngine();
    const { firstMs } = await timeStep(await modelThrough(engine), request([task(text)], "off"));
    await engine.dispose();
    return { overriddenDuration: firstMs };
  };
  starts.add(name, firstToken, { async: true });
}
await starts.run();
report("first token, cold (s)", median(starts, "cold") / 1000);
report("first token, cold / warm", median(starts, "cold") / median(starts, "warm"), "10 or more");

const engine = await openEngine();
let lastSent: GenerateRequest | undefined;
const model = await modelThrough(engine, (sent) => {
  lastSent = sent;
  return sent;
});

const entries = [task("Read part1.txt, then each file that it names, one after the other.")];
const steps: StepResult["usage"][] = [];
for (let part = 1; part <= 12; part++) {
  const { entry, usage } = await timeStep(model, request(entries, "off"));
  const results = entry.calls.map(({ name }) => ({ tool: name, ok: true, output: `Go on with part${part + 1}.txt\n` }));
  entries.push(entry, { role: "results", results });
  steps.push(usage);
}
// The restored system prompt counts as evaluated, as it is in a cold run.
const evaluated = steps.map(
  (usage, index) => usage.promptTokens - (index && usage.cachedTokens) + usage.completionTokens,
);
const length = (steps.at(-1)?.promptTokens ?? 0) + (steps.at(-1)?.completionTokens ?? 0);
report("system prompt with all tools (tokens)", lastSent?.sharedPrefix ?? Number.NaN, "under 800");
report("tokens evaluated over 12 steps / transcript", evaluated.reduce((a, b) => a + b) / length, "1.05 or less");
const shortestStepMs = Math.min(...steps.map(({ durationMs }) => durationMs));

const many = (): ToolSpec[] =>
  Array.from({ length: 250 }, (_, index) => {
    const { description, schema } = TOOLS[index % TOOLS.length] as ToolSpec;
    return { name: `tool_${index}`, description, schema };
  });
const reached = new Error("The request reached the engine.");
const builder = (): Promise<GrammarModel> =>
  modelThrough(
    engine,
    () => {
      throw reached;
    },
    1e6,
  );
async function build(on: GrammarModel, tools: readonly ToolSpec[]): Promise<void> {
  await timeStep(on, request(entries, 1500, tools)).catch((error) =>
    error === reached ? undefined : Promise.reject(error),
  );
}
const [reused, manyTools] = [await builder(), many()];
const builds = new Bench({ time: 0, iterations: 10, warmupTime: 0, warmupIterations: 2, throws: true })
  .add("the built-in tools", () => build(reused, TOOLS), { async: true })
  .add("250 tools", () => build(reused, manyTools), { async: true })
  .add("250 tools, the first time", async () => build(await builder(), many()), { async: true });
await builds.run();
report("shortest of the 12 steps (s)", shortestStepMs / 1000);
for (const { name } of builds.tasks) {
  report(
    `building grammar and prompt, ${name} (% of that step)`,
    (100 * median(builds, name)) / shortestStepMs,
    "under 1",
  );
}

// A whole step under a budget of 64, with its cut, hand-off and call, against as many tokens with no grammar.
const bare = await openBareSequence();
// Known tokens are left out, so that the grammar's own cost shows.
const sampling = await modelThrough(engine, (sent) => {
  lastSent = sent;
  return { ...sent, sampleAll: true, draftFrom: undefined };
});
let tokenCount = 0;
async function underGrammar() {
  const { usage, restMs } = await timeStep(sampling, request([task("Find the bug in util.py.")], 64));
  tokenCount = usage.completionTokens;
  return { overriddenDuration: restMs / (tokenCount - 1) };
}
async function withNoGrammar() {
  const prompt = lastSent?.prompt as Token[];
  await bare.adaptStateToTokens(prompt.slice(0, -1), false);
  const times: number[] = [];
  const options = { ...profile.sampling("bounded"), seed: 1, yieldEogToken: true };
  for await (const _ of bare.evaluate(prompt.slice(bare.nextTokenIndex), options)) {
    if (times.push(performance.now()) === tokenCount) break;
  }
  return { overriddenDuration: ((times.at(-1) ?? 0) - (times[0] ?? 0)) / (tokenCount - 1) };
}
const ratios: number[] = [];
for (let round = 0; round < DECODE_ROUNDS; round++) {
  const decode = new Bench(ONCE).add("curb", underGrammar, { async: true }).add("bare", withNoGrammar, { async: true });
  await decode.run();
  ratios.push(median(decode, "bare") / median(decode, "curb"));
  console.log(
    `  tokens a second: curb ${(1000 / median(decode, "curb")).toFixed(2)}, bare ${(1000 / median(decode, "bare")).toFixed(2)}`,
  );
}
report("decoding speed, curb / bare engine", ratios.sort()[DECODE_ROUNDS >> 1] ?? Number.NaN, "0.95 or more");

await Promise.all([engine.dispose(), bare.model.dispose()]);
