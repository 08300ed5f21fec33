import type { StackFrame } from "../report.js";
import { blockEnd, dedented, type Result, type Run, type Runner, type Trace } from "./runner.js";

const LEVEL = /^\[(?:INFO|WARNING|ERROR)\] ?/;
const TOTALS = /^(?:\[\w+\] )?Tests run: (\d+), Failures: (\d+), Errors: (\d+), Skipped: (\d+)(?:, Flakes: \d+)?$/;
const NOT_COMPILED = /^\[ERROR\] COMPILATION ERROR ?:/;
const COMPILE_ERROR = /^\[ERROR\] (.+\.java):\[(\d+),\d+\] (.*)$/;
const RUNNING = /^Running (\S+)$|^Tests run: \d+, .* Time elapsed: (?:.* in (\S+)$)?/;
const TITLE =
  /^(.+?)(?:\(([\w$]+(?:\.[\w$]+)*Test\w*|[\w$]+(?:\.[\w$]+)+)\))? +(?:-- )?Time elapsed: .* <<< (?:FAILURE|ERROR)!$/;
const FRAME = /^\s+at (?:[\w.@-]*\/+)?((?:[\w$]+\.)*)[\w$]+\.([\w$<>]+)\((?:(\w+\.\w+):(\d+)|.*)\)$/;
const BOILERPLATE =
  /^\[(?:INFO|WARNING)\]|^\[ERROR\] ?(?:$|Please refer|See |-> \[Help|\[Help|To see the full|Re-run Maven|For more information|After correcting| +mvn )|^-{20,}$|^ T E S T S$|^Please refer to /;
const EXPLAINED = /^\[ERROR\] Failed to execute goal .*(?:There are test failures|Compilation failure|: ?$)/;

export const maven: Runner = {
  name: "Maven",
  sign: new RegExp(`${TOTALS.source}|${NOT_COMPILED.source}`),
  read(lines, rest): Run {
    const results: Result[] = [];
    const totals = { passed: 0, failed: 0, skipped: 0 };
    const compileErrors = new Set<string>();
    let owner = "";
    for (let at = 0; at < lines.length; at++) {
      const line = lines[at] as string;
      const text = line.replace(LEVEL, "");
      const [, run, ...others] = TOTALS.exec(line) ?? [];
      const [running, started, finished] = RUNNING.exec(text) ?? [];
      const [, name, named] = TITLE.exec(text) ?? [];
      const [, path, number, error] = COMPILE_ERROR.exec(line) ?? [];
      if (run) {
        totals.passed += others.reduce((left, count) => left - Number(count), Number(run));
        totals.failed += Number(others[0]) + Number(others[1]);
        totals.skipped += Number(others[2]);
      } else if (running) owner = started ?? finished ?? owner;
      else if (name) {
        const stack = blockEnd(lines, at + 1, (next) => FRAME.test(next) || LEVEL.test(next));
        const end = blockEnd(lines, stack, (next) => next === "" || LEVEL.test(next));
        // Each release of Surefire names a test in its own way.
        const load = name === owner || name.endsWith("initializationError");
        const id = name.startsWith(owner) && !named ? name : `${named ?? owner}.${name}`;
        results.push({ id, status: "failed", load, ...javaTrace(lines.slice(at + 1, end)) });
        at = end - 1;
      } else if (path) {
        const end = blockEnd(lines, at + 1, (next) => !/^(?:\[ERROR\] )? {2}/.test(next));
        const message = [error, ...lines.slice(at + 1, end).map((next) => next.replace(LEVEL, ""))].join("\n");
        const frames = [{ path, line: Number(number) }];
        // Maven tells each error twice.
        if (!compileErrors.has(line)) results.push({ id: path, status: "failed", load: true, message, frames });
        compileErrors.add(line);
        at = end - 1;
      } else if (/^(?:Results ?|Failures|Errors): ?$/.test(text) && results.length > 0) {
        at = blockEnd(lines, at, (next) => TOTALS.test(next)) - 1;
      } else if (![BOILERPLATE, EXPLAINED, NOT_COMPILED].some((own) => own.test(line))) rest.push(line);
    }
    return { results, totals };
  },
};

function javaTrace(lines: readonly string[]): Trace {
  const [message, stacks]: [string[], StackFrame[][]] = [[], [[]]];
  for (const line of lines) {
    const [frame, folder = "", name, file, number] = FRAME.exec(line) ?? [];
    if (line.startsWith("Caused by: ")) stacks.push([]);
    if (file) stacks.at(-1)?.push({ path: folder.replaceAll(".", "/") + file, line: Number(number), name });
    else if (!frame && !/^\s+\.\.\. \d+ more$/.test(line)) message.push(line);
  }
  return { message: dedented(message), frames: stacks.reverse().flat() };
}
