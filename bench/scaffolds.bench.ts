/** Usage: npx tsx bench/scaffolds.bench.ts [MODEL]. Runs a trained model in-process, so it takes minutes. */

import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { grounding } from "../src/coding/propose/grounding.js";
import { createAgent } from "../src/index.js";
import { secretFilter } from "../src/workspace/secrets/filter.js";
import { compareDecoding } from "./decoding.js";
import { report } from "./report.js";
import { modelPath, modelThrough, openEngine, request, TOOLS, task } from "./trained-model.js";

const cwd = mkdtempSync(join(tmpdir(), "curb-bench-"));
process.on("exit", () => rmSync(cwd, { recursive: true }));
const cost = (index: number): string => `def cost_${index}(order):
    """The price of shipping an order to zone ${index}, to the cent."""
    weight_${index} = sum(item.weight * item.quantity for item in order.items)
    return round(RATES[${index}] * weight_${index} + order.handling_fee, 2)

`;
writeFileSync(join(cwd, "util.py"), Array.from({ length: 600 }, (_, index) => cost(index)).join(""));

const engine = await openEngine();
const measuring = await modelThrough(engine);
const settings = { cwd, model: modelPath, thinking: "off", seed: 1, yes: true, context: 4096 } as const;

for (const [scaffold, goal] of Object.entries({ guided: "under 800", light: "under 1,500" })) {
  const agent = await createAgent({ ...settings, scaffold: scaffold as "guided" | "light" });
  const empty = { ...agent.transcript, entries: [{ role: "user", text: "" } as const] };
  report(
    `${scaffold} prompt with its tools (tokens)`,
    await measuring.measure(empty, new AbortController().signal),
    goal,
  );
  await agent.dispose();
}

const CLOSING_TURN_TOKENS = 800;
// The check never passes, so every attempt is made.
const agent = await createAgent({ ...settings, scaffold: "guided", check: "false" });
let attempt = 1;
for await (const event of agent.run("Fix the bug in cost_7 in util.py.")) {
  if (event.type === "attempt_started") attempt = event.attempt;
  // The closing turn reads the conversation for the first time, and is the only one with a prompt so long.
  if (event.type === "llm_completion" && attempt > 1 && event.promptTokens < CLOSING_TURN_TOKENS)
    report(`attempt ${attempt}, prompt tokens read`, event.promptTokens - event.cachedTokens, "under 50");
}
await agent.dispose();

const message = `In util.py, make this round to 3 places. Copy the whole function as old.\n\n${cost(300)}`;
const narrowed = await grounding({ workspace: cwd, secrets: secretFilter() }, message, []);
const tools = TOOLS.filter(({ name }) => name === "edit").map((tool) => ({ ...tool, narrowed: narrowed.get("edit") }));
const step = { ...request([task(message)], "off"), action: { tools, prose: false } };
await compareDecoding("decoding an edit of a 3,000-line file", engine, step);
await engine.dispose();
