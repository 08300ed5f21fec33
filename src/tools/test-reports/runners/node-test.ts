import { jsTrace } from "./js-trace.js";
import { blockEnd, dedented, type Result, type Run, type Runner, type Trace } from "./runner.js";

const NAME = "node --test";
const TOTALS = /^[#ℹ] (?:tests|suites|pass|fail|cancelled|skipped|todo|duration_ms) [\d.]+$/;
const DIRECTIVE = / # (?:SKIP|TODO)\b.*$/;
/** What Node says of a test file that ends badly. The cause is in what the file printed. */
const FILE_FAILED = /^'?test failed'?$/;
const MAX_CRASH_LINES = 60;

/** The TAP reporter, which Node 22 and earlier use on a pipe. */
export const nodeTap: Runner = {
  name: NAME,
  sign: /^# duration_ms [\d.]+$/,
  read(lines, rest): Run {
    const results: Result[] = [];
    const names: string[] = [];
    let [lastDepth, printedFrom] = [0, rest.length];
    for (let at = 0; at < lines.length; at++) {
      const line = lines[at] as string;
      const [, indent = "", subtest, verdict, title = ""] =
        /^( *)(?:# Subtest: (.*)|(ok|not ok) \d+ - (.*))$/.exec(line) ?? [];
      const depth = indent.length >> 2;
      if (subtest !== undefined) names[depth] = unescaped(subtest);
      else if (verdict) {
        const end = lines[at + 1] === `${indent}  ---` ? blockEnd(lines, at, (next) => next === `${indent}  ...`) : at;
        const fields = fieldsOf(lines.slice(at + 2, end).map((next) => next.slice(indent.length + 2)));
        const id = [...names.slice(0, depth), unescaped(title.replace(DIRECTIVE, ""))].join(" > ");
        const isSuite = lastDepth > depth || fields.get("type") === "suite";
        if (DIRECTIVE.test(title)) results.push({ id, status: "skipped" });
        else if (verdict === "ok") results.push(...(isSuite ? [] : [{ id, status: "passed" } as const]));
        else if (fields.get("failureType") !== "subtestsFailed") {
          results.push(failure(id, isSuite, tapTrace(fields), rest, printedFrom));
        }
        [at, lastDepth, printedFrom] = [end, depth, rest.length];
      } else if (!TOTALS.test(line) && !/^(?:TAP version \d+| *1\.\.\d+)$/.test(line)) {
        rest.push(/^ *#(?: |$)/.test(line) ? unescaped(line.replace(/# ?/, "")) : line);
      }
    }
    return { results, totals: totalsIfCut(lines, /^ *(?:not )?ok \d+ - /) };
  },
};

/** Node names every test, unless a part of its output is cut away. */
function totalsIfCut(lines: readonly string[], result: RegExp): Run["totals"] {
  const totals = lines.filter((line) => TOTALS.test(line)).map((line) => line.split(" "));
  const sum = (...keys: string[]): number =>
    totals.reduce((all, [, key = "", count]) => all + (keys.includes(key) ? Number(count) : 0), 0);
  const counts = { passed: sum("pass"), failed: sum("fail", "cancelled"), skipped: sum("skipped", "todo") };
  const named = lines.filter((line) => result.test(line)).length;
  return named < counts.passed + counts.failed + counts.skipped ? counts : undefined;
}

function unescaped(text: string): string {
  return text.replace(/\\([\\#])/g, "$1");
}

/** The block below a result looks like YAML, but its strings are quoted as JavaScript's. */
function fieldsOf(lines: readonly string[]): Map<string, string> {
  const fields = new Map<string, string>();
  for (const [at, line] of lines.entries()) {
    const [, key, value = ""] = /^(\w+): ?(.*)$/.exec(line) ?? [];
    if (!key) continue;
    const end = blockEnd(lines, at + 1, (next) => /^\S/.test(next));
    fields.set(key, dedented(lines.slice(at + 1, end)) || value.replace(/^(['"`])(.*)\1$/, "$2"));
  }
  return fields;
}

function tapTrace(fields: ReadonlyMap<string, string>): Trace {
  const [name, error = ""] = [fields.get("name"), fields.get("error")];
  // An assertion with a message of its own doesn't say its values.
  const values = ["actual", "expected"].filter((key) => fields.has(key)).map((key) => `${key}: ${fields.get(key)}`);
  const hasValues = /^Expected |^The expression | [!=]==? /.test(error);
  const stack = (fields.get("stack") ?? fields.get("location") ?? "").split("\n").map((frame) => `at ${frame}`);
  const message = [name ? `${name}: ${error}` : error, ...(hasValues ? [] : values)].join("\n");
  return { message, frames: jsTrace(stack).frames };
}

/** Takes from `rest` what a file printed as it crashed. */
function failure(id: string, isSuite: boolean, trace: Trace, rest: string[], printedFrom: number): Result {
  if (!FILE_FAILED.test(trace.message)) return { id, status: "failed", load: isSuite, ...trace };
  const crash = jsTrace(rest.splice(Math.max(printedFrom, rest.length - MAX_CRASH_LINES)));
  return { id, status: "failed", load: true, ...(crash.message ? crash : trace) };
}

const SPEC_RESULT = /^( *)([▶✔✖﹣⚠]) (.*?)( \([\d.]+ms\))?((?<=ms\)) # .*| # (?:SKIP|TODO))?$/;
const SPEC_FAILURES = "✖ failing tests:";

/** The spec reporter, which later releases use. It names each test as it ends, and tells the failures at the end. */
export const nodeSpec: Runner = {
  name: NAME,
  sign: /^ℹ duration_ms [\d.]+$/,
  read(lines, rest): Run {
    const results: Result[] = [];
    const suites: string[] = [];
    /** Where in `results` the failures of each name stand, until their detail comes. */
    const awaited = new Map<string, { index: number; isSuite: boolean; crash?: Result }[]>();
    const vacant = new Set<number>();
    let [printedFrom, inDetails] = [rest.length, false];
    for (let at = 0; at < lines.length; at++) {
      const line = lines[at] as string;
      const [, indent = "", mark, name = "", time, directive] = SPEC_RESULT.exec(line) ?? [];
      if (line === SPEC_FAILURES) inDetails = true;
      else if (inDetails && line.startsWith("test at ")) continue;
      else if (!mark) {
        inDetails &&= line === "";
        if (!TOTALS.test(line)) rest.push(line);
      } else if (inDetails) {
        const end = blockEnd(lines, at + 1, (next) => /^\S/.test(next));
        const trace = jsTrace(lines.slice(at + 1, end));
        // A suite that fails only by its tests gets no detail, and may have the name of a test.
        const waiting = directive ? [] : (awaited.get(name) ?? []);
        const [entry] = waiting.splice(
          Math.max(
            waiting.findIndex(({ isSuite }) => !isSuite),
            0,
          ),
          1,
        );
        const known = entry && (results[entry.index] as Result);
        if (entry && known && !FILE_FAILED.test(trace.message)) results[entry.index] = { ...known, ...trace };
        else if (entry?.crash) results[entry.index] = entry.crash;
        else if (!entry && !directive) results.push({ id: name, status: "failed", ...trace });
        if (entry) vacant.delete(entry.index);
        at = end - 1;
      } else {
        const depth = indent.length >> 1;
        const isSuite = suites.length > depth && suites[depth] === name;
        suites.length = Math.min(depth, suites.length);
        const id = [...suites, name].join(" > ");
        if (mark === "▶" && !time) suites.push(name);
        else if (directive || mark === "﹣") results.push({ id, status: "skipped" });
        else if (mark === "✔" && !isSuite) results.push({ id, status: "passed" });
        else if (mark !== "✔") {
          const isFile = depth === 0 && /^\S+\.[cm]?[jt]s$|^\/.+\.[cm]?[jt]s$/.test(name);
          const crash = isFile
            ? failure(id, false, { message: "test failed", frames: [] }, rest, printedFrom)
            : undefined;
          const entry = { index: results.push({ id, status: "failed", load: isSuite }) - 1, isSuite, crash };
          if (isSuite) vacant.add(entry.index);
          if (!awaited.get(name)?.push(entry)) awaited.set(name, [entry]);
        }
        // Node 20 tells each error here too, and ends it with an empty line.
        if (mark === "✖") at = inlineErrorEnd(lines, at + 1, indent) - 1;
        printedFrom = rest.length;
      }
    }
    return { results: results.filter((_, index) => !vacant.has(index)), totals: totalsIfCut(lines, /^ *[✔✖﹣⚠] /) };
  },
};

function inlineErrorEnd(lines: readonly string[], start: number, indent: string): number {
  const from = lines[start] === "" ? start + 1 : start;
  const end = blockEnd(lines, from, (line) => !line.startsWith(`${indent}  `) || SPEC_RESULT.test(line));
  return end > from && lines[end] === "" && !/^ *\^+$/.test(lines[end - 1] as string) ? end : start;
}
