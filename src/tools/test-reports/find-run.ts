import { basename } from "node:path";
import { parseCommandLine } from "../../workspace/command-line.js";
import type { Place } from "../../workspace/place.js";
import { type Runs, readRuns, reportOf } from "./read-report.js";
import type { TestReport } from "./report.js";

/** Programs that show text which exists already, where that text is what the model asked for. */
const VIEWERS = new Set(["cat", "head", "tail", "less", "more", "sed", "awk", "grep", "rg", "git", "gh", "curl"]);
const IDLE = new Set(["cd", "echo", "printf", "ls", "wc", "true", "sleep"]);

export interface TestRun {
  readonly report: TestReport;
  /** What the command printed beside the runner's own text. */
  readonly rest: string;
}

/** The test run in a command's plain output. `known` are runs learnt in a better way, which stand in for their text. */
export async function findTestRun(output: string, place: Place, known: Runs = new Map()): Promise<TestRun | undefined> {
  const { runs, rest } = readRuns(output);
  const merged = new Map([...runs, ...known]);
  // The line may also have run the same runner in a way that only its text tells of.
  for (const [name, run] of runs) if (failedIn(run) > failedIn(merged.get(name))) merged.set(name, run);
  const report = await reportOf(merged, place);
  return report && { report, rest };
}

function failedIn(run: ReturnType<Runs["get"]>): number {
  return run?.results.filter(({ status }) => status === "failed").length ?? 0;
}

/** Whether the line shows a log: it has only viewers, or a `cat` of a file. */
export async function showsLog(line: string): Promise<boolean> {
  const { commands } = await parseCommandLine(line);
  const nameOf = ([name]: readonly unknown[]): string => (typeof name === "string" ? basename(name) : "");
  const catsFile = commands.some(
    (words) => nameOf(words) === "cat" && words.slice(1).some((word) => !/^-/.test(`${word}`)),
  );
  return catsFile || (commands.length > 0 && commands.map(nameOf).every((name) => VIEWERS.has(name) || IDLE.has(name)));
}
