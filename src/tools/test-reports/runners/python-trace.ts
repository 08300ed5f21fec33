import type { StackFrame } from "../report.js";
import { dedented, type Trace } from "./runner.js";

const CHAIN = /^(?:The above exception was the direct cause|During handling of the above exception)/;
const FRAME = /^[ |+]*File "(.+)", line (\d+)(?:, in (.+))?$/;
const PYTEST_PLACE = /^(\S[^:]*):(\d+):(?: in (\S+)| \w*)?$/;
const CARETS = /^[ |]*[~^]+$/;

/** Reads a traceback as Python prints it. */
export function pythonTrace(lines: readonly string[]): Trace {
  return chained(lines, (part) => {
    const [frames, message]: [StackFrame[], string[]] = [[], []];
    let inFrame = false;
    for (const [at, line] of part.entries()) {
      const [, path, number, name] = FRAME.exec(line) ?? [];
      if (path) {
        const next = part[at + 1] ?? "";
        frames.push({ path, line: Number(number), name, code: next.startsWith("    ") ? next.trim() : undefined });
      }
      inFrame = path !== undefined || (inFrame && /^ {2}|^[ |]{6}/.test(line));
      if (!inFrame && !line.endsWith("Traceback (most recent call last):")) message.push(line);
    }
    return { message: dedented(message), frames: frames.reverse() };
  });
}

/** Reads a failure as pytest prints it, in any style of `--tb`. */
export function pytestTrace(lines: readonly string[]): Trace {
  if (!lines.some((line) => line.startsWith("E "))) return withoutMarkedError(lines);
  return chained(lines, (part) => {
    const [frames, errors, locals]: [StackFrame[], string[], string[]] = [[], [], []];
    let marked: string | undefined;
    for (const [at, line] of part.entries()) {
      const [, path, number, name] = PYTEST_PLACE.exec(line) ?? [];
      if (line.startsWith("E ")) errors.push(line.slice(1));
      else if (line.startsWith("> ")) marked = line.slice(1).trim();
      // The long style puts a frame's place after its source, and the short one before.
      else if (path) frames.push({ path, line: Number(number), name, code: name ? part[at + 1]?.trim() : marked });
      else if (errors.length > 0 && /^ *\w+ += /.test(line)) locals.push(line.trim().replace(/ +/, " "));
    }
    // A syntax error names its place in its message.
    const error = pythonTrace(dedented(errors.filter((line) => !CARETS.test(line))).split("\n"));
    return { message: [error.message, ...locals].join("\n"), frames: [...error.frames, ...frames.reverse()] };
  });
}

/** A doctest, `--tb=native` or `pytest.fail` without a traceback. */
function withoutMarkedError(lines: readonly string[]): Trace {
  const { message, frames } = pythonTrace(lines);
  const [, path, number] = lines.map((line) => PYTEST_PLACE.exec(line)).findLast(Boolean) ?? [];
  return { message, frames: path ? [...frames, { path, line: Number(number) }] : frames };
}

/** Python tells an exception's cause first. */
function chained(lines: readonly string[], readPart: (lines: string[]) => Trace): Trace {
  const parts: string[][] = [[]];
  for (const line of lines) {
    if (CHAIN.test(line)) parts.push([]);
    else parts.at(-1)?.push(line);
  }
  const traces = parts.map(readPart);
  const messages = traces.map(({ message }) => message).reverse();
  return { message: messages.join("\nCaused by: "), frames: traces.flatMap(({ frames }) => frames) };
}
