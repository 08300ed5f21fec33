import type { StackFrame, TestStatus } from "../report.js";
import { blockEnd, type Result, type Run, type Runner, type Trace } from "./runner.js";

const PACKAGE = /^(ok {2}|FAIL|\? {3})\t(\S+)(?:\t.*| \[(?:build|setup) failed\])$/;
const STARTED = /^=== (?:RUN|CONT|NAME|PAUSE) +(\S*)$/;
const VERDICT = /^ *--- (PASS|FAIL|SKIP): (\S+) \([\d.]+s\)$/;
const BUILDING = /^# (\S+?)(?:_test)?(?: \[.+\])?$/;
const CRASH = /^(?:panic|fatal error): /;
const PLACED = /^\s*(\S+\.go):(\d+)(?::\d+)?: ?(.*)$/;
const STACK_PLACE = /^\t(.+\.go):(\d+)(?: \+0x\w+)?$/;
const STATUSES: Readonly<Record<string, TestStatus>> = { PASS: "passed", FAIL: "failed", SKIP: "skipped" };

interface Test {
  status?: TestStatus;
  readonly log: string[];
  crash?: Trace;
}

export const goTest: Runner = {
  name: "go test",
  sign: PACKAGE,
  read(lines, rest): Run {
    const results: Result[][] = [];
    const buildErrors = new Map<string, string[]>();
    let tests = new Map<string, Test>();
    let [current, crash]: [Test | undefined, Trace | undefined] = [undefined, undefined];
    const named = (name: string): Test => tests.get(name) ?? (tests.set(name, { log: [] }).get(name) as Test);
    for (let at = 0; at < lines.length; at++) {
      const line = lines[at] as string;
      const [, outcome, name = ""] = PACKAGE.exec(line) ?? [];
      const [, verdict, ended = ""] = VERDICT.exec(line) ?? [];
      if (outcome) {
        const found = resultsOf(name, tests);
        if (outcome === "FAIL" && !found.some(({ status }) => status === "failed")) {
          const errors = buildErrors.get(name) ?? [...buildErrors.values()].flat();
          found.push({ id: name, status: "failed", load: true, ...(crash ?? logTrace(errors, "")) });
        }
        results.push(found);
        [tests, current, crash] = [new Map(), undefined, undefined];
      } else if (verdict) {
        current = named(ended);
        current.status = STATUSES[verdict];
      } else if (STARTED.test(line)) current = named(STARTED.exec(line)?.[1] as string);
      else if (BUILDING.test(line) && /^\S+\.go:\d|^package /.test(lines[at + 1] ?? "")) {
        const end = blockEnd(lines, at + 2, (next) => !PLACED.test(next) && !next.startsWith("\t"));
        buildErrors.set(BUILDING.exec(line)?.[1] as string, lines.slice(at + 1, end));
        at = end - 1;
      } else if (CRASH.test(line)) {
        const end = blockEnd(lines, at, (next) => PACKAGE.test(next));
        crash = crashTrace(lines.slice(at, end));
        if (current && current.status !== "passed") Object.assign(current, { status: "failed", crash });
        at = end - 1;
      } else if (current && line.startsWith("    ")) current.log.push(line);
      else if (!/^(?:PASS|FAIL|exit status \d+)$/.test(line)) rest.push(line);
    }
    const verbose = lines.some((line) => STARTED.test(line));
    return { results: results.flat(), totals: verbose ? undefined : "uncounted" };
  },
};

/** A test that fails only because its subtests do is left out. */
function resultsOf(name: string, tests: ReadonlyMap<string, Test>): Result[] {
  const failed = [...tests].filter(([, { status }]) => status === "failed").map(([test]) => test);
  const parents = new Set(failed.flatMap((test) => [...test.matchAll(/\//g)].map(({ index }) => test.slice(0, index))));
  return [...tests].flatMap(([test, { status, log, crash }]): Result[] => {
    const id = `${name} > ${test}`;
    if (status !== "failed") return status ? [{ id, status }] : [];
    if (parents.has(test) && log.length === 0 && !crash) return [];
    const { message, frames } = logTrace(log, `${name}/`);
    return [{ id, status, ...(crash ? { ...crash, printed: message } : { message, frames }) }];
  });
}

/** Go gives a test's messages only the file's own name, so `folder` tells namesakes apart. The last is the failure's. */
function logTrace(log: readonly string[], folder: string): Trace {
  const frames = log.flatMap((line): StackFrame[] => {
    const [, path, number] = PLACED.exec(line) ?? [];
    return path ? [{ path: path.includes("/") ? path : folder + path, line: Number(number) }] : [];
  });
  const message = log.map((line) => (folder ? line.replace(PLACED, "$3") : line).trim().replace(/\s*\t\s*/g, " "));
  return { message: message.filter(Boolean).join("\n"), frames: folder ? frames.slice(-1) : frames.slice(0, 1) };
}

function crashTrace(lines: readonly string[]): Trace {
  const frames = lines.flatMap((line, at): StackFrame[] => {
    const [, path, number] = STACK_PLACE.exec(line) ?? [];
    const name = /^(?:\S*\/)?[^./]+\.(.+)\([^()]*\)$/.exec(lines[at - 1] ?? "")?.[1];
    return path ? [{ path, line: Number(number), name }] : [];
  });
  return { message: (lines[0] as string).replace(/ \[recovered.*\]$/, ""), frames };
}
