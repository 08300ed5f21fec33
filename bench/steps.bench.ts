/** Usage: npx tsx bench/steps.bench.ts [MODEL]. Runs a trained model in-process, so it takes minutes. */

import { Bench } from "tinybench";
import type { ToolSpec } from "../src/core/calls.js";
import type { GrammarModel } from "../src/models/grammar-model.js";
import type { StepResult } from "../src/models/model.js";
import { compareDecoding } from "./decoding.js";
import { median, report } from "./report.js";
import { modelThrough, ONCE, openEngine, request, TOOLS, task, timeStep } from "./trained-model.js";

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
const model = await modelThrough(engine);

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

// A whole step under a budget of 64, with its cut, hand-off and call.
await compareDecoding("decoding speed", engine, request([task("Find the bug in util.py.")], 64));
await engine.dispose();
