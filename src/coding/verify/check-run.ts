import type { LoggedRun } from "../../sessions/progress.js";
import type { TestReport } from "../../tools/test-reports/report.js";

export interface CheckRun {
  readonly ok: boolean;
  /** As the model reads it. */
  readonly output: string;
  /** Undefined where the runner is unknown. */
  readonly report?: TestReport;
  /** Only the tests that failed before were run, and none of them passed. */
  readonly narrowed?: boolean;
  /** Unknown after a restart. */
  readonly seconds?: number;
}

export function failedTests(report: TestReport | undefined): string[] {
  return [...(report?.tests ?? [])].flatMap(([id, status]) => (status === "failed" ? id : []));
}

export function toLog({ ok, output, report }: CheckRun): LoggedRun {
  if (!report) return { ok, output };
  const { runner, counts, loadFailures } = report;
  return { ok, output, report: { runner, counts, loadFailures: [...loadFailures], failed: failedTests(report) } };
}

export function fromLog({ ok, output, report }: LoggedRun): CheckRun {
  if (!report) return { ok, output };
  const { failed, ...rest } = report;
  const tests = new Map(failed.map((id) => [id, "failed" as const]));
  const failures = failed.map((id) => ({ id, message: "", frames: [] }));
  return { ok, output, report: { ...rest, tests, failures, listsAll: false } };
}
