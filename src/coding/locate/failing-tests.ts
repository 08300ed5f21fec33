import type { CheckRun } from "../verify/check-run.js";
import { sitesIn } from "../verify/sites.js";
import type { PartedFiles } from "./parts.js";

/** A run of a check that failed, and what the user asked for. */
export interface FailedCheck extends CheckRun {
  readonly command: string;
  readonly task: string;
}

/** Innermost first, with paths from the workspace. */
export type Stack = readonly { readonly path: string; readonly line: number }[];

const MAX_FAILURES = 10;
const MAX_FRAMES = 20;
const MAX_QUOTED_TESTS = 3;
/** How much of a test is taken to lead up to its failing line. */
const LEADING_LINES = 15;
const MESSAGE_CHARS = 300;

/** A stack for each failed test. With no report, the places in the output make one. */
export function stacksOf(failure: FailedCheck, workspace: string): Stack[] {
  const reported = (failure.report?.failures ?? []).map(({ frames }) => frames).filter(({ length }) => length > 0);
  if (reported.length > 0) return reported.slice(0, MAX_FAILURES).map((stack) => stack.slice(0, MAX_FRAMES));
  const sites = sitesIn(failure, workspace).map(({ name, line }) => ({ path: name, line }));
  // Python prints the innermost frame last, and other languages first.
  return [(sites[0]?.path.endsWith(".py") ? sites.reverse() : sites).slice(0, MAX_FRAMES)];
}

/** What to search the code for. The first line counts most, and has the task's start and the tests' failing lines. */
export async function failureText(
  { task, output, report }: FailedCheck,
  stacks: readonly Stack[],
  isTest: (path: string) => boolean,
  files: PartedFiles,
): Promise<string> {
  const [failingLines, leadingLines]: [string[], string[]] = [[], []];
  const inTests = stacks.flat().filter(({ path }) => isTest(path));
  for (const { path, line } of inTests.slice(0, MAX_QUOTED_TESTS)) {
    const part = await files.partAt(path, line);
    const lines = part?.file.text.split("\n") ?? [];
    const leading = part?.lines.filter((each) => each < line).slice(-LEADING_LINES) ?? [];
    failingLines.push(lines[line - 1] ?? "");
    leadingLines.push(part?.declaration?.name ?? "", ...leading.map((each) => lines[each - 1] as string));
  }
  const failures = report?.failures.slice(0, MAX_QUOTED_TESTS) ?? [];
  const messages = failures.map(({ id, message }) => `${id} ${message.slice(0, MESSAGE_CHARS)}`);
  const said = messages.length > 0 ? messages : [output.slice(-MESSAGE_CHARS * MAX_QUOTED_TESTS)];
  return [[...failingLines, task].join(" "), ...leadingLines, ...said].join("\n");
}
