import type { Bench } from "tinybench";

/** A task's median time in milliseconds. */
export function median(bench: Bench, name: string): number {
  const result = bench.getTask(name)?.result;
  if (result?.state !== "completed") throw new Error(`The task "${name}" did not complete.`, { cause: result });
  return result.latency.p50;
}

export function report(measure: string, value: number, goal?: string): void {
  console.log(`${measure}: ${Number(value.toPrecision(3))}${goal ? ` (goal: ${goal})` : ""}`);
}
