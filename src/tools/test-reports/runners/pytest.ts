import { pytestTrace } from "./python-trace.js";
import { blockEnd, countOf, dedented, type Result, type Run, type Runner, type Trace } from "./runner.js";

const TOTALS =
  /^(?:=+ )?(?:\d+ [a-z]+(?: [a-z]+)?(?:, \d+ [a-z]+(?: [a-z]+)?)*|no tests ran) in \d+\.\d+(?:s| seconds)(?: \([\d:]+\))?(?: =+)?$/;
const NO_CONFTEST = /^ImportError while loading conftest '(.+)'\.$/;
const PART = /^=+ (.+?) =+$/;
const OWN_PARTS = /^(?:FAILURES|ERRORS|short test summary info|warnings summary.*)$/;
const TITLE = /^_+ (?!_ )(.+) _+$/;
const CAPTURED = /^-+ Captured .+ -+$/;
const SUMMARY = /^(FAILED|ERROR) (.+?(?:::[^[]*?\[.*?\])?)(?: - (.*))?$/;
const HEADER =
  /^(?:platform|rootdir:|configfile:|plugins:|cachedir:|testpaths:|collect(?:ed|ing)|benchmark:|hypothesis|asyncio:|created:|bringing|scheduling|\d+ workers?) /;
const PROGRESS =
  /^(?:\S+\.py )?[.FEsxXuR,-]+(?: +\[ *\d+%\])?$|^(?:\S+::.+ )?(?:PASSED|FAILED|ERROR|SKIPPED|XFAIL|XPASS)(?: \(.*\))?(?: +\[ *\d+%\])?$|^\[gw\d+\] |^!+ .+ !+$/;

interface Section extends Trace {
  readonly title: string;
  readonly load: boolean;
}

export const pytest: Runner = {
  name: "pytest",
  sign: new RegExp(`(?=.*(?:passed|failed|error|skipped|deselected|no tests))${TOTALS.source}|${NO_CONFTEST.source}`),
  read(lines, rest): Run {
    const results: Result[][] = [];
    const totals = { passed: 0, failed: 0, skipped: 0 };
    let [sections, summaries]: [Section[], string[]] = [[], []];
    // Output that has lost its start may begin among the failures.
    let part = "";
    const isCut = !lines.some((line) => /^=+ (?:FAILURES|ERRORS) =+$/.test(line));
    for (let at = 0; at < lines.length; at++) {
      const line = lines[at] as string;
      const title = (/^(?:FAILURES|ERRORS)$/.test(part) || (isCut && part === "")) && TITLE.exec(line)?.[1];
      const conftest = NO_CONFTEST.exec(line)?.[1];
      if (TOTALS.test(line)) {
        totals.passed += countOf(line, "passed", "xpassed");
        totals.failed += countOf(line, "failed", "errors?");
        totals.skipped += countOf(line, "skipped", "xfailed");
        results.push(failuresOf(sections, summaries));
        [sections, summaries, part] = [[], [], ""];
      } else if (title) {
        const end = blockEnd(lines, at + 1, (next) => TITLE.test(next) || PART.test(next) || TOTALS.test(next));
        sections.push(sectionOf(title, lines.slice(at + 1, end)));
        at = end - 1;
      } else if (conftest) {
        const error = blockEnd(lines, at, (next) => next.startsWith("E "));
        const end = blockEnd(lines, error, (next) => !next.startsWith("E "));
        results.push([{ id: conftest, status: "failed", load: true, ...pytestTrace(lines.slice(at + 1, end)) }]);
        at = end - 1;
      } else if (PART.test(line)) {
        part = PART.exec(line)?.[1] as string;
        if (!OWN_PARTS.test(part) && part !== "test session starts") rest.push(part);
      } else if (OWN_PARTS.test(part)) {
        if (part.startsWith("short") && SUMMARY.test(line)) summaries.push(line);
      } else if (!PROGRESS.test(line) && !(part === "test session starts" && HEADER.test(line))) rest.push(line);
    }
    return { results: results.flat(), totals };
  },
};

function sectionOf(heading: string, lines: readonly string[]): Section {
  const end = blockEnd(lines, 0, (line) => CAPTURED.test(line));
  return {
    title: heading.replace(/^ERROR (?:at \w+ of|collecting) |^\[doctest\] /, ""),
    load: heading.startsWith("ERROR collecting "),
    ...pytestTrace(lines.slice(0, end).filter((line) => !/^\[gw\d+\] /.test(line))),
    printed: dedented(lines.slice(end).filter((line) => !CAPTURED.test(line))),
  };
}

/** A section has the detail but no file, and the summary has the id. Either may be switched off or cut away. */
function failuresOf(sections: readonly Section[], summaries: readonly string[]): Result[] {
  const byTitle = new Map<string, Section[]>();
  for (const section of sections.toReversed()) {
    if (!byTitle.get(section.title)?.push(section)) byTitle.set(section.title, [section]);
  }
  const failures = new Map<string, Result>();
  // The sections of errors come before those of failures, and their summaries after.
  for (const summary of summaries.toSorted((a, b) => a.charCodeAt(0) - b.charCodeAt(0))) {
    const [, , id = "", message = ""] = SUMMARY.exec(summary) ?? [];
    const title = id.replace(/^.*?::/, "").replace(/^[^[]*/, (names) => names.replaceAll("::", "."));
    failures.set(id, { id, status: "failed", load: !id.includes("::"), message, ...byTitle.get(title)?.pop() });
  }
  const unnamed = [...byTitle.values()].flat().reverse();
  if (summaries.length > 0) return [...failures.values()];
  return unnamed.map((section) => ({ id: section.title, status: "failed", ...section }));
}
