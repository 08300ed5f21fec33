import { fileURLToPath } from "node:url";
import { z } from "zod";
import { quoted } from "../../workspace/process/quote.js";
import { plainText } from "../output/plain-text.js";
import type { Runs } from "./read-report.js";
import { sharedName } from "./report.js";
import { pytestTrace } from "./runners/python-trace.js";
import type { Result, Run } from "./runners/runner.js";
import { unittestFailure } from "./runners/unittest.js";

/** The code that curb loads into a project's test runner. */
export const REPORTERS = fileURLToPath(new URL("../../../reporters", import.meta.url));
/** An assignment for a shell, under which Python loads the reporter. */
export const PYTHON_PATH = `PYTHONPATH=${quoted(`${REPORTERS}/python`)}"\${PYTHONPATH:+:$PYTHONPATH}"`;
/** The ids travel in the command's script, which is one argument of a program and has a limit. */
const MAX_ONLY_CHARS = 16_000;

/** One line of JSON, as `reporters/python/curb_report.py` sends it at the end of a run. */
const RECORD = z.object({
  runner: z.enum(["pytest", "unittest"]),
  narrowed: z.boolean(),
  tests: z.array(
    z.object({
      id: z.string(),
      status: z.enum(["passed", "failed", "skipped"]),
      load: z.boolean().optional(),
      subtest: z.string().optional(),
      trace: z.string().optional(),
      printed: z.string().optional(),
    }),
  ),
});

/** Assignments for a shell, under which pytest and unittest report to the descriptor, and run `only` those tests. */
export function pythonReporterVariables(descriptor: number, only: readonly string[] = []): string {
  return `CURB_TEST_REPORT=${quoted(`{"descriptor":${descriptor},"only":${idsAsJson(only)}}`)} ${PYTHON_PATH}`;
}

/** An empty list where they are too many. */
export function idsAsJson(ids: readonly string[]): string {
  const json = JSON.stringify([...new Set(ids.map(sharedName))]);
  return json.length > MAX_ONLY_CHARS ? "[]" : json;
}

export function readPythonRecords(sent: string, mask: (text: string) => string): { runs: Runs; narrowed: boolean } {
  const runs = new Map<string, Run>();
  const records = sent.split("\n").flatMap(recordIn);
  const clean = (text = ""): string => text && mask(plainText(text));
  for (const { runner, tests } of records) {
    const results = tests.map(({ id: raw, status, load, subtest, trace, printed }): Result => {
      const id = mask(raw);
      if (status !== "failed") return { id, status };
      const lines = clean(trace).split("\n");
      if (runner === "unittest") return unittestFailure(id, clean(subtest), lines);
      return { id, status, load, ...pytestTrace(lines), printed: clean(printed) };
    });
    runs.set(runner, { results: (runs.get(runner)?.results ?? []).concat(results) });
  }
  return { runs, narrowed: records.some(({ narrowed }) => narrowed) };
}

/** A run that was killed leaves half a line. */
function recordIn(line: string): z.infer<typeof RECORD>[] {
  try {
    return [RECORD.parse(JSON.parse(line))];
  } catch {
    return [];
  }
}
