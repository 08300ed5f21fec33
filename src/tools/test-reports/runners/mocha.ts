import { jsTrace } from "./js-trace.js";
import { blockEnd, countOf, type Result, type Run, type Runner } from "./runner.js";

const PASSING = /^ {2}\d+ passing \(\d+\w+\)$/;
const TOTALS = /^ {2}\d+ (?:passing \(\d+\w+\)|pending|failing)$/;
const NOT_LOADED = /^ (?:Exception during run|ERROR): ?(.*)$/;
const MARKED = /^ {2,}(?:[✔✓-]|\d+\)) |^ {2}[․.,!]+$/;
const TITLE = /^ {2}\d+\) (.*)$/;
const FRAME = /^ +at /;
const HOOK = /^"(?:before|after) (?:all|each)" hook/;

export const mocha: Runner = {
  name: "Mocha",
  sign: new RegExp(`${PASSING.source}|^ Exception during run: `),
  read(lines, rest): Run {
    const results: Result[] = [];
    const totals = { passed: 0, failed: 0, skipped: 0 };
    let toCome = 0;
    for (let at = 0; at < lines.length; at++) {
      const line = lines[at] as string;
      if (TOTALS.test(line)) {
        totals.passed += countOf(line, "passing");
        totals.skipped += countOf(line, "pending");
        toCome = countOf(line, "failing");
        totals.failed += toCome;
      } else if (toCome > 0 && TITLE.test(line)) {
        toCome--;
        const start = blockEnd(lines, at, (next) => next.endsWith(":")) + 1;
        const titles = lines.slice(at, start).map((title) => title.replace(TITLE, "$1").trim());
        const end = errorEnd(lines, start);
        const id = titles.join(" > ").slice(0, -1);
        results.push({
          id,
          status: "failed",
          load: HOOK.test(titles.at(-1) ?? ""),
          ...traceOf(lines.slice(start, end)),
        });
        at = end - 1;
      } else if (NOT_LOADED.test(line)) {
        const end = errorEnd(lines, at);
        const trace = jsTrace([line.replace(NOT_LOADED, "$1"), ...lines.slice(at + 1, end)]);
        results.push({ id: "Loading the tests", status: "failed", load: true, ...trace });
        at = end - 1;
      } else if (!isListing(lines, at)) rest.push(line);
    }
    return { results, totals };
  },
};

/** A message's later lines may have no indent, so only the empty line after its stack ends it. */
function errorEnd(lines: readonly string[], start: number): number {
  const stack = blockEnd(lines, start, (line) => FRAME.test(line) || TITLE.test(line));
  return blockEnd(lines, stack, (line) => line === "" || TITLE.test(line));
}

/** Mocha adds a diff of its own, with the signs reversed, to the one in a message of Node's. */
function traceOf(lines: readonly string[]): ReturnType<typeof jsTrace> {
  const fromNode = lines.some((line) => line.includes("[ERR_ASSERTION]: Expected "));
  const diff = fromNode ? lines.findIndex((line) => line.trim() === "+ expected - actual") : -1;
  const kept = diff < 0 ? lines : lines.filter((line, at) => at < diff || FRAME.test(line));
  return jsTrace(kept.map((line) => line.replace(/^ {5,6}/, "")));
}

/** A suite's name has a few ever deeper lines below it, which lead to a test's mark. */
function isListing(lines: readonly string[], at: number): boolean {
  const [line = "", next = ""] = lines.slice(at, at + 2);
  const indent = line.search(/\S/);
  return MARKED.test(line) || (indent > 0 && next.search(/\S/) === indent + 2 && isListing(lines, at + 1));
}
