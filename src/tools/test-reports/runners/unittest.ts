import { pythonTrace } from "./python-trace.js";
import { blockEnd, type Result, type Run, type Runner, type Trace } from "./runner.js";

const RAN = /^Ran (\d+) tests? in [\d.]+s$/;
const VERDICT = /^(?:OK|FAILED|NO TESTS RAN)(?: \(.+\))?$/;
const DOUBLE_RULE = "=".repeat(70);
const RULE = "-".repeat(70);
const TITLE = /^(?:FAIL|ERROR|UNEXPECTED SUCCESS): (\S+)(?: \((\S*)\))?(.*)$/;
const PROGRESS =
  /^[.FEsxu]+$|^ *\w+ \([\w.]+\)(?: \.\.\. ?)?$| \.\.\. (?:ok|FAIL|ERROR|skipped .*|expected failure)$|^(?:ok|FAIL|ERROR)$/;
const FIXTURE = /^(?:setUp|tearDown)(?:Class|Module)$/;
const NOT_LOADED = "unittest.loader._FailedTest.";

export const unittest: Runner = {
  name: "unittest",
  sign: RAN,
  read(lines, rest): Run {
    const results: Result[][] = [];
    const totals = { passed: 0, failed: 0, skipped: 0 };
    // The totals count a test once, however many of its subtests fail.
    let failures = new Map<string, Result>();
    let [ran, fixtures] = [-1, 0];
    const endsFailure = (line: string, at: number): boolean =>
      (line === DOUBLE_RULE && TITLE.test(lines[at + 1] ?? "")) || (line === RULE && RAN.test(lines[at + 1] ?? ""));
    for (let at = 0; at < lines.length; at++) {
      const line = lines[at] as string;
      const [, name, owner, subtest = ""] = (line === DOUBLE_RULE && TITLE.exec(lines[at + 1] ?? "")) || [];
      if (name) {
        const end = blockEnd(lines, at + 1, endsFailure);
        const body = lines.slice(at + 2, end);
        // From Python 3.11 on, the brackets hold the method too.
        const path = !owner ? name : owner.endsWith(`.${name}`) ? owner : `${owner}.${name}`;
        const id = FIXTURE.test(name) ? `${name} (${owner})` : path;
        const failure = unittestFailure(id, subtest, body.slice(body.indexOf(RULE) + 1));
        if (!failures.has(id)) failures.set(id, failure);
        if (FIXTURE.test(name)) fixtures++;
        at = end - 1;
      } else if (RAN.test(line)) ran = Number(RAN.exec(line)?.[1]);
      else if (ran >= 0 && VERDICT.test(line)) {
        const count = (key: string): number => Number(new RegExp(`[(,] ?${key}=(\\d+)`).exec(line)?.[1] ?? 0);
        const skipped = count("skipped") + count("expected failures");
        const failed = failures.size > 0 ? failures.size - fixtures : count("failures") + count("errors");
        totals.passed += Math.max(ran - skipped - failed, 0);
        totals.failed += failed;
        totals.skipped += skipped;
        results.push([...failures.values()]);
        [failures, ran, fixtures] = [new Map(), -1, 0];
      } else if (line !== RULE && !PROGRESS.test(line)) rest.push(line);
    }
    return { results: [...results.flat(), ...failures.values()], totals };
  },
};

/** `id` is unittest's own, and `subtest` tells which subtest failed, if one did. */
export function unittestFailure(id: string, subtest: string, traceback: readonly string[]): Result & Trace {
  // Under --buffer, what the test printed follows its traceback.
  const end = blockEnd(traceback, 0, (line) => line === "Stdout:" || line === "Stderr:");
  const { message, frames } = pythonTrace(traceback.slice(0, end));
  return {
    id: id.replace(NOT_LOADED, ""),
    status: "failed",
    load: id.startsWith(NOT_LOADED) || FIXTURE.test(id.split(" ")[0] as string),
    message:
      (message || "It passed, but is marked as an expected failure.") + (subtest && `\nIn the subtest${subtest}`),
    frames,
    printed: traceback.slice(end + 1).join("\n"),
  };
}
