import { delimiter } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, onTestFinished, test } from "vitest";
import { shellTool } from "../../src/tools/shell.js";
import { compareReports } from "../../src/tools/test-reports/compare.js";
import type { TestReport } from "../../src/tools/test-reports/report.js";
import { Jobs } from "../../src/workspace/process/jobs.js";
import { type Files, Fixture } from "../tools/fixture.js";

const BIN = fileURLToPath(new URL("../../node_modules/.bin", import.meta.url));

/** A workspace whose commands run as a model's would, or as a check. */
export function project(files: Files, maxOutputChars = 8000, wrap = (tool) => tool) {
  const jobs = new Jobs();
  onTestFinished(() => jobs.close());
  const shell = wrap(shellTool(false, jobs));
  let check: object | undefined;
  const run = (args, context) =>
    shell.run(args, { ...context, check, env: { ...context.env, PATH: BIN + delimiter + context.env.PATH } });
  const fixture = new Fixture(files, { tools: [{ ...shell, run }], maxOutputChars });
  return {
    fixture,
    jobs,
    run(command: string) {
      check = undefined;
      return fixture.run("shell", { command });
    },
    async check(command: string, options: { only?: string[]; before?: TestReport; timeout?: number } = {}) {
      const heard = {} as { report: TestReport; narrowed: boolean };
      check = { ...options, onReport: (report, { narrowed }) => Object.assign(heard, { report, narrowed }) };
      const result = await fixture.run("shell", { command, ...(options.timeout && { timeout: options.timeout }) });
      return { ...result, ...heard };
    },
  };
}

/**
 * One suite in some language. `add` subtracts, and `parse` raises an error that says "bad input". Of its four tests one
 * passes and prints "hello", one is skipped, `adds` wants 8 and gets -2, and `parses` meets the error.
 */
export interface Suite {
  readonly command: string;
  readonly files: Record<string, string>;
  /** The file that holds `add` and `parse`, and the one that holds the tests. */
  readonly source: string;
  readonly tests: string;
  readonly adds: string;
  readonly parses: string;
  /** The runner swallows what a passing test prints. */
  readonly captures?: boolean;
  readonly counts?: TestReport["counts"];
}

export function testSuites(suites: Record<string, Suite>): void {
  test.each(Object.entries(suites))("%s: a model's run gives failures and not a log", async (_name, suite) => {
    const { ok, output } = await project(suite.files, 2000).run(`echo first words; ${suite.command}`);
    expect(ok).toBe(false);
    expect(output).toMatch(/^FAILED /);
    for (const part of [suite.adds, "-2", "8", "bad input", `at ${suite.source}:`, "2 failed", "first words"]) {
      expect(output).toContain(part);
    }
    if (!suite.captures) expect(output).toContain("hello");
    expect(output).toMatch(/@output\/\w+\.log/);
    expect(output.length).toBeLessThan(1200);
  });

  test.each(Object.entries(suites))(
    "%s: a check tells a fix, and a file that no longer loads",
    async (_name, suite) => {
      const { check, fixture } = project(suite.files);
      const start = await check(`${suite.command} 2>&1 | tail -1`);
      const failure = (id: string) => start.report.failures.find((each) => each.id === id);
      expect(start.ok).toBe(false);
      expect(start.report).toMatchObject({
        counts: suite.counts ?? { passed: 1, failed: 2, skipped: 1 },
        loadFailures: [],
      });
      expect(failure(suite.adds)?.message).toMatch(/-2.*8|8.*-2/s);
      expect(failure(suite.parses)?.message).toContain("bad input");
      const paths = failure(suite.parses)?.frames.map(({ path }) => path);
      expect([...new Set(paths)]).toEqual([suite.source, suite.tests]);

      // The added lines move every test, which must not change an id.
      fixture.put(suite.source, suite.files[suite.source].replace("a - b", "a + b"));
      fixture.put(suite.tests, `\n\n${suite.files[suite.tests]}`);
      const fixed = await check(suite.command, { before: start.report });
      expect(compareReports(start.report, fixed.report)).toEqual({
        mended: [suite.adds],
        broken: [],
        stillFailing: [suite.parses],
        dropped: [],
      });
      expect(fixed.output).toContain(`Mended: ${suite.adds}\nFailing as before: ${suite.parses}\n`);

      fixture.put(suite.source, `${suite.files[suite.source]}\n)(\n`);
      const { report } = await check(suite.command);
      expect(report.loadFailures).not.toEqual([]);
      expect(compareReports(fixed.report, report)).toMatchObject({
        broken: report.loadFailures,
        dropped: [suite.parses],
      });
      expect(compareReports(report, fixed.report)).toMatchObject({ mended: report.loadFailures, broken: [] });
    },
  );
}
