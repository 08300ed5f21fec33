import type { StackFrame, TestStatus } from "../report.js";
import { blockEnd, countOf, dedented, type Result, type Run, type Runner, type Trace } from "./runner.js";

const TOTALS = /^test result: (?:ok|FAILED)\. \d+ passed; /;
const NOT_COMPILED = /^error: could not compile `(.+?)`/;
const TARGET = /^ +(?:Running (?:unittests )?(\S+) \(.*?([^/]+)-\w+\)|Doc-tests (\S+))$/;
const VERDICT = /^test (.+?)(?: - (?:should panic|compile(?: fail)?))? \.\.\. (ok|FAILED|ignored)\b/;
const TITLE = /^---- (.+) stdout ----$/;
const PANIC = /^thread '(.*?)'(?: \(\d+\))? panicked at (.+):(\d+):\d+:$/;
const PANIC_END = /stack backtrace:$|^note: (?:run with|Some details)|^$/;
const DIAGNOSTIC = /^(error|warning)(?:\[\w+\])?: /;
const DIAGNOSTIC_PLACE = /^ *--> (.+):(\d+):\d+$/;
const OWN =
  /^ +(?:Compiling|Finished|Blocking|Locking|Downloaded|Downloading|Updating) |^running \d+ tests?$|^[.Fi]*(?: \d+\/\d+)?$| --- FAILED$|^error: (?:(?:doc)?test failed|\d+ targets? failed)|^ +`--.+`$|^For more information about |^warning: (?:build failed|`.+ generated)/;
const STATUSES: Readonly<Record<string, TestStatus>> = { ok: "passed", FAILED: "failed", ignored: "skipped" };

export const cargo: Runner = {
  name: "cargo test",
  // A build of anything but tests is left as the compiler tells it.
  sign: /^test result: (?:ok|FAILED)\. \d+ passed; |^error: could not compile `.+` \(.*\btest\b/,
  read(lines, rest): Run {
    const results: Result[] = [];
    const totals = { passed: 0, failed: 0, skipped: 0 };
    let [target, errors, failedAt]: [string, Trace[], Map<string, number>] = ["", [], new Map()];
    let amongSuccesses = false;
    const listedAsFailed = new Set(lines.filter((line) => line.startsWith("    ")));
    // A doctest's name holds its line, which any edit above it changes.
    const idOf = (name: string): string => target + name.replace(/ ?\(line \d+\)$/, "");
    const explain = (name: string, trace: Trace): void => {
      const at = failedAt.get(name) ?? results.length;
      failedAt.set(name, at);
      results[at] = { id: idOf(name), status: "failed", ...trace };
    };
    for (let at = 0; at < lines.length; at++) {
      const line = lines[at] as string;
      const [, name = "", verdict] = VERDICT.exec(line) ?? [];
      const [, file, binary, crate] = TARGET.exec(line) ?? [];
      if (file || crate) target = `${crate ? `${crate} doc` : file?.startsWith("src/") ? binary : file} > `;
      else if (verdict) {
        if (verdict !== "FAILED") results.push({ id: idOf(name), status: STATUSES[verdict] as TestStatus });
        else if (!failedAt.has(name)) explain(name, { message: "", frames: [] });
      } else if (TOTALS.test(line)) {
        totals.passed += countOf(line, "passed");
        totals.failed += countOf(line, "failed");
        totals.skipped += countOf(line, "ignored");
        [failedAt, amongSuccesses] = [new Map(), false];
      } else if (TITLE.test(line)) {
        const end = blockEnd(lines, at + 1, (next) => TITLE.test(next) || /^(?:failures|successes):$/.test(next));
        const title = TITLE.exec(line)?.[1] as string;
        if (amongSuccesses) rest.push(lines.slice(at, end).join("\n"));
        else explain(title, panicTrace(lines.slice(at + 1, end)));
        at = end - 1;
      } else if (PANIC.test(line)) {
        // Under --nocapture a panic is told as it happens, and the test may have expected it.
        const end = blockEnd(lines, at + 1, (next) => /^(?:test |note: |$)/.test(next));
        const thread = PANIC.exec(line)?.[1] as string;
        if (listedAsFailed.has(`    ${thread}`)) explain(thread, panicTrace(lines.slice(at, end)));
        at = end - (lines[end]?.startsWith("note: ") ? 0 : 1);
      } else if (line === "failures:" || line === "successes:") {
        amongSuccesses = line === "successes:";
        at = blockEnd(lines, at + 1, (next) => !next.startsWith("    ")) - 1;
      } else if (NOT_COMPILED.test(line)) {
        const id = NOT_COMPILED.exec(line)?.[1] as string;
        for (const trace of errors) results.push({ id, status: "failed", load: true, ...trace });
        errors = [];
      } else if (DIAGNOSTIC.test(line) && DIAGNOSTIC_PLACE.test(lines[at + 1] ?? "")) {
        const end = blockEnd(lines, at, (next) => next === "");
        const [, path = "", number] = DIAGNOSTIC_PLACE.exec(lines[at + 1] as string) ?? [];
        const message = [line, ...lines.slice(at + 2, end).filter((next) => next.trim() !== "|")].join("\n");
        if (line.startsWith("error")) errors.push({ message, frames: [{ path, line: Number(number) }] });
        at = end - 1;
      } else if (!OWN.test(line)) rest.push(line);
    }
    const listed = results.filter(({ status }) => status !== "failed").length === totals.passed + totals.skipped;
    return { results, totals: listed ? undefined : totals };
  },
};

function panicTrace(lines: readonly string[]): Trace {
  const start = lines.findLastIndex((line) => PANIC.test(line));
  if (start < 0) return { message: dedented(lines), frames: [] };
  const [, , path = "", number] = PANIC.exec(lines[start] as string) ?? [];
  const end = blockEnd(lines, start + 1, (line) => PANIC_END.test(line));
  const stack = lines.flatMap((line, at): StackFrame[] => {
    const [, file, fileLine] = (at > end && /^ +at (.+):(\d+):\d+$/.exec(line)) || [];
    const name = lines[at - 1]?.replace(/^ *\d+: /, "") ?? "";
    return file && !name.endsWith("{{closure}}") ? [{ path: file, line: Number(fileLine), name }] : [];
  });
  return {
    message: dedented(lines.slice(start + 1, end)),
    frames: [{ path, line: Number(number) }, ...stack],
    printed: dedented(lines.slice(0, start)),
  };
}
