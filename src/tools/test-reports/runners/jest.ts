import { jsTrace } from "./js-trace.js";
import { blockEnd, countOf, type Result, type Run, type Runner } from "./runner.js";

const TOTALS = /^Tests: +(?:\d+ [a-z]+, )*\d+ total$/;
const FILE = /^ ?(?:PASS|FAIL) +(.+?)(?: \([\d.]+ m?s(?:, .+)?\))?$/;
const TITLE = /^ {2}● (.+)$/;
const OWN = /^(?:Test Suites|Snapshots|Time): |^Ran all test suites|^ +[✓✕○✎] /;
const LOG_FRAMING = /^ +console\.\w+$|^ +at .+:\d+:\d+\)?$/;
const NOT_LOADED = "Test suite failed to run";

export const jest: Runner = {
  name: "Jest",
  sign: TOTALS,
  read(lines, rest): Run {
    const results: Result[] = [];
    const totals = { passed: 0, failed: 0, skipped: 0 };
    let [file, repeating, running] = ["", false, false];
    for (let at = 0; at < lines.length; at++) {
      const line = lines[at] as string;
      const title = TITLE.exec(line)?.[1];
      if (TOTALS.test(line)) {
        totals.passed += countOf(line, "passed");
        totals.failed += countOf(line, "failed");
        totals.skipped += countOf(line, "skipped", "todo");
        [repeating, running] = [false, false];
      } else if (line === "Summary of all failing tests") repeating = true;
      else if (FILE.test(line)) [file, running] = [FILE.exec(line)?.[1] as string, true];
      else if (title === "Console") continue;
      else if (title) {
        const end = blockEnd(lines, at + 1, (next) => /^ {0,2}\S/.test(next));
        const load = title === NOT_LOADED;
        const id = load ? file : `${file} > ${title.replaceAll(" › ", " > ")}`;
        if (!repeating) results.push({ id, status: "failed", load, ...jsTrace(lines.slice(at + 1, end)) });
        at = end - 1;
      } else if (!OWN.test(line) && !LOG_FRAMING.test(line) && !(running && isSuiteName(lines, at))) rest.push(line);
    }
    return { results, totals };
  },
};

/** In the verbose listing, a few ever deeper lines lead to a test's mark. */
function isSuiteName(lines: readonly string[], at: number): boolean {
  const [line = "", next = ""] = lines.slice(at, at + 2);
  const indent = line.search(/\S/);
  return indent > 0 && next.search(/\S/) === indent + 2 && (OWN.test(next) || isSuiteName(lines, at + 1));
}
