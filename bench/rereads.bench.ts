/** Usage: npx tsx bench/rereads.bench.ts. Counts tokens on the tests' stand-in models, and needs their llama-server. */

import { brokenCall, meteredAgent, readPart } from "../test/support/rereads.js";
import { report } from "./report.js";

const parts = (...numbers: number[]) => numbers.map((part) => readPart(part));

for (const kind of ["local", "server"]) {
  for (const memory of ["attention", "hybrid", "window"]) {
    const { turn, generations, dispose } = await meteredAgent(kind, memory);
    await turn("Read the parts in order.", [...parts(0, 1, 2, 3), { thought: 20, user: "interrupt" }]);
    await turn("Go on.", [...parts(4, 5), brokenCall(memory), ...parts(6, 7, 8), { text: "All are read." }]);
    await dispose();
    const evaluated = generations.reduce((sum, { read, written }) => sum + read + written, 0);
    const transcript = generations.at(-1).held.length;
    const measure = `${kind}, ${memory}, ${generations.length} steps: ${evaluated} evaluated / ${transcript} in the transcript`;
    report(measure, evaluated / transcript, "1.05 or less");
  }
}
