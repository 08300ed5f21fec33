import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";

const run = (command, args) =>
  execFileSync(command, args, { encoding: "utf8", input: "", timeout: 10_000, killSignal: "SIGKILL" });

try {
  const cases = [
    ["2024-01-31", ["2024-02-29", "2024-03-29", "2024-04-30", "2024-05-31", "2024-06-28", "2024-07-31", "2024-08-30"]],
    ["2024-11-29", ["2024-12-30", "2025-01-29", "2025-02-28", "2025-03-31", "2025-04-29"]],
    ["2025-01-01", ["2025-02-03", "2025-03-03", "2025-04-01", "2025-05-01", "2025-06-02"]],
    ["2025-01-15", []],
  ];
  const script = `const { billingDates } = await import("./billing.mjs");
const dates = ${JSON.stringify(cases)}.map(([signup, { length }]) => [signup, billingDates(signup, length)]);
console.log(JSON.stringify(dates));`;
  for (const zone of ["America/Los_Angeles", "Pacific/Auckland"]) {
    process.env.TZ = zone;
    const output = run(process.execPath, ["--input-type=module", "-e", script]);
    assert.deepEqual(JSON.parse(output.trim().split("\n").at(-1)), cases);
  }
} catch (error) {
  console.log(error.message);
  process.exitCode = 1;
}
