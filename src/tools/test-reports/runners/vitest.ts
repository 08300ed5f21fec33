import { jsTrace } from "./js-trace.js";
import { blockEnd, countOf, type Result, type Run, type Runner } from "./runner.js";

const TOTALS = /^ +Tests {2}(?:\d+ [a-z].* \(\d+\)|no tests)$/;
const RULE = /^⎯+(?: (.+) ⎯+|\[\d+\/\d+\]⎯*)?$/;
const TITLE = /^ FAIL {2}(.+?)(?: \[ .+ \])?$/;
const UNHANDLED = /^(?:Unhandled (?:Rejection|Error)|Uncaught Exception)$/;
const OWN =
  /^ RUN {2}v|^ +[✓×❯↓□→] |^ +(?:Test Files|Errors|Start at|Duration) {2}|^std(?:out|err) \| |^Vitest caught |^This might cause /;
const ADVICE = /^This error originated in |^The latest test that might/;

export const vitest: Runner = {
  name: "Vitest",
  sign: TOTALS,
  read(lines, rest): Run {
    const results: Result[] = [];
    const totals = { passed: 0, failed: 0, skipped: 0 };
    const endsFailure = (line: string): boolean => RULE.test(line) || TITLE.test(line) || TOTALS.test(line);
    let part = "";
    for (let at = 0; at < lines.length; at++) {
      const line = lines[at] as string;
      if (TOTALS.test(line)) {
        totals.passed += countOf(line, "passed");
        totals.failed += countOf(line, "failed");
        totals.skipped += countOf(line, "skipped", "todo", "expected fail");
      } else if (RULE.test(line)) {
        part = RULE.exec(line)?.[1] ?? part;
        if (!UNHANDLED.test(RULE.exec(line)?.[1] ?? "")) continue;
        const end = blockEnd(lines, at + 1, endsFailure);
        const body = lines.slice(at + 1, end);
        const trace = jsTrace(
          body.slice(
            0,
            blockEnd(body, 0, (next) => ADVICE.test(next)),
          ),
        );
        results.push({ id: "Unhandled error", status: "failed", load: true, ...trace });
        at = end - 1;
      } else if (TITLE.test(line)) {
        // Tests with the same error are named one below the other, above it.
        const start = blockEnd(lines, at, (next) => !TITLE.test(next));
        const end = blockEnd(lines, start, endsFailure);
        const failure = { load: part.startsWith("Failed Suites"), ...jsTrace(lines.slice(start, end)) };
        for (const title of lines.slice(at, start)) {
          results.push({ id: TITLE.exec(title)?.[1] as string, status: "failed", ...failure });
        }
        at = end - 1;
      } else if (!OWN.test(line)) rest.push(line);
    }
    return { results, totals };
  },
};
