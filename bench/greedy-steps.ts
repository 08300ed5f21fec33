// The steps on which forced text and drafts are timed, and how two ways of taking one are compared.

import { Bench } from "tinybench";
import type { Entry } from "../src/core/transcript.js";
import type { GenerateRequest, TokenEngine } from "../src/engines/engine.js";
import type { StepRequest } from "../src/models/model.js";
import { median, report } from "./report.js";
import { modelThrough, ONCE, request, TOOLS, task, timeStep } from "./trained-model.js";

export interface Arm extends Pick<GenerateRequest, "sampleAll" | "draftFrom"> {
  readonly engine: TokenEngine;
}

export const SOURCE = `def shipping_cost(order, rates):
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
const onlyEdit = { tools: TOOLS.filter(({ name }) => name === "edit"), prose: false };

const STEPS = {
  "a short call": request([task("What does main.py print?")], "off"),
  "an edit": { ...request(afterRead, "off"), action: onlyEdit },
  "a thought of 64 tokens and a call": request([task("Find the bug in util.py.")], 64),
} satisfies Record<string, StepRequest>;

const ROUNDS = 5;

/** Times a step in each arm, with its prompt read beforehand, against the first arm. */
async function compare(name: string, step: StepRequest, arms: Record<string, Arm>): Promise<void> {
  const greedy = { ...step, sampling: { temperature: 0 } };
  const outputs = new Set<string | undefined>();
  const bench = new Bench(ONCE);
  for (const [arm, { engine, ...features }] of Object.entries(arms)) {
    await timeStep(await modelThrough(engine, (sent) => ({ ...sent, maxTokens: 1 })), greedy);
    const model = await modelThrough(engine, (sent) => ({ ...sent, ...features }));
    bench.add(arm, async () => outputs.add((await timeStep(model, greedy)).entry.sampled?.text), { async: true });
  }
  // The arms take turns, so that a machine's drift falls on all of them.
  const rounds: number[][] = [];
  for (let round = 0; round < ROUNDS; round++) {
    bench.reset();
    await bench.run();
    rounds.push(Object.keys(arms).map((arm) => median(bench, arm)));
  }
  console.log(`${name}, distinct outputs: ${JSON.stringify([...outputs])}`);
  // Batches round differently, which can tip a near tie. The times are then of different work.
  if (outputs.size > 1) return;
  for (const [index, arm] of [...Object.keys(arms).entries()].slice(1)) {
    const ratios = rounds.map((times) => (times[0] as number) / (times[index] as number)).sort((a, b) => a - b);
    report(`${name}, speed with ${arm}`, ratios[ROUNDS >> 1] as number);
    console.log(`  in each round: ${ratios.map((ratio) => ratio.toFixed(2)).join(", ")}`);
  }
}

export async function compareOnSteps(arms: Record<string, Arm>): Promise<void> {
  for (const [name, step] of Object.entries(STEPS)) await compare(name, step, arms);
}
