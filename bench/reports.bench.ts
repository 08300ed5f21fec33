/** Usage: npx tsx bench/reports.bench.ts [MODEL]. It needs pytest, and reads only the model's vocabulary. */

import { mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { getLlama, LlamaLogLevel } from "node-llama-cpp";
import { findWeights } from "../src/assembly/open-model.js";
import { loadConfig } from "../src/config/load.js";
import { builtinTools } from "../src/tools/builtin.js";
import { outputCharsFor } from "../src/tools/output/limits.js";
import { compareReports } from "../src/tools/test-reports/compare.js";
import { describeReport } from "../src/tools/test-reports/describe.js";
import { readRuns, reportOf } from "../src/tools/test-reports/read-report.js";
import type { TestReport } from "../src/tools/test-reports/report.js";
import { Toolbox } from "../src/tools/toolbox.js";

const MAX_TOKENS = 500;
const each = (count: number, text: (n: number) => string): string =>
  Array.from({ length: count }, (_, n) => text(n)).join("");

/** 25 failures of one cause, which either raises or gives each test another wrong value. */
const FILES = {
  "shop.py": 'RATES = {}\ndef total(n):\n    return n - 5\ndef tax(n):\n    return n * RATES["vat"]\n',
  "test_values.py": `from shop import *\n${each(25, (n) => `def test_total_of_order_${n}():\n    assert total(${n}) == ${n + 5}\n`)}`,
  "test_raises.py": `from shop import *\n${each(25, (n) => `def test_tax_of_order_${n}():\n    assert tax(${n}) == ${n / 5}\n`)}`,
  "test_unit.py": `import unittest\nfrom shop import *\nclass Orders(unittest.TestCase):\n${each(25, (n) => `    def test_total_${n}(self):\n        self.assertEqual(total(${n}), ${n + 5})\n`)}`,
  "shop.test.js": each(
    25,
    (n) =>
      `require("node:test")("total of order ${n}", () => require("node:assert").strictEqual(${n - 5}, ${n + 5}));\n`,
  ),
};
const COMMANDS = [
  "python3 -m pytest test_values.py",
  "python3 -m pytest test_raises.py",
  "python3 -m unittest test_unit",
  "node --test",
];

const workspace = realpathSync(mkdtempSync(join(tmpdir(), "curb-bench-")));
process.on("exit", () => rmSync(workspace, { recursive: true }));
for (const [name, text] of Object.entries(FILES)) writeFileSync(join(workspace, name), text);
const { signal } = new AbortController();

const modelPath = await findWeights(loadConfig({ overrides: { model: process.argv[2] } }), { emit: () => {} });
const llama = await getLlama({ build: "never", logLevel: LlamaLogLevel.error });
const vocabulary = await llama.loadModel({ modelPath, vocabOnly: true });
const toolbox = new Toolbox({
  tools: builtinTools({ escapeFlag: false }),
  workspace,
  permissions: { yes: true, allow: [] },
  outputDir: join(workspace, ".output"),
  maxOutputChars: outputCharsFor(65_536),
  warn: () => {},
});

async function tokensOf(command: string): Promise<number> {
  let output = "";
  for await (const event of toolbox.run([{ name: "shell", args: { command } }], signal)) {
    if (event.type === "finished") output = event.result.output;
  }
  return vocabulary.tokenize(output).length;
}

const costs = [];
for (const command of COMMANDS) {
  const report = await tokensOf(command);
  await tokensOf(`${command} > log 2>&1`);
  costs.push({ command, log: await tokensOf("cat log"), report, "under 500": report < MAX_TOKENS });
}
console.table(costs);

/** Reads, compares and describes a run in which every tenth test fails. */
async function timeReport(count: number): Promise<number> {
  const failure = (n: number): string =>
    `not ok ${n} - test ${n}\n  ---\n  error: 'got ${n}'\n  stack: |-\n    f (shop.test.js:${n}:1)\n  ...\n`;
  const text = `${each(count, (n) => (n % 10 ? `ok ${n} - test ${n}\n` : failure(n)))}# duration_ms 1`;
  const started = performance.now();
  const report = (await reportOf(readRuns(text).runs, { workspace, signal })) as TestReport;
  compareReports(report, report);
  describeReport(report, 8000);
  return performance.now() - started;
}

await timeReport(10_000);
const [small, large] = [await timeReport(10_000), await timeReport(100_000)];
console.table([
  { "10,000 tests, ms": Math.round(small), "100,000, ms": Math.round(large), ratio: +(large / small).toFixed(1) },
]);
process.exitCode = costs.every(({ report }) => report < MAX_TOKENS) ? 0 : 1;
