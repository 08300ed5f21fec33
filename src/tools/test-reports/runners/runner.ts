import type { StackFrame, TestStatus } from "../report.js";

/** What went wrong. Its frames have paths as the runner wrote them, and may lie outside the project. */
export interface Trace {
  readonly message: string;
  readonly frames: readonly StackFrame[];
  readonly printed?: string;
}

export interface Result extends Partial<Trace> {
  readonly id: string;
  readonly status: TestStatus;
  /** It is a file, a package or a hook that failed, and no test. */
  readonly load?: boolean;
}

/** All that one runner told in a command's output. */
export interface Run {
  readonly results: readonly Result[];
  /** The runner's totals, where `results` doesn't hold every test. */
  readonly totals?: Readonly<Record<TestStatus, number>> | "uncounted";
}

/** Reads one test runner's text. */
export interface Runner {
  readonly name: string;
  /** A line that only this runner prints, at the end of a run. */
  readonly sign: RegExp;
  /** Adds to `rest` the lines that are not the runner's, such as what the tests and other commands printed. */
  read(lines: readonly string[], rest: string[]): Run;
}

/** The number before any of these words in a summary such as "2 failed, 1 skipped", added up. */
export function countOf(summary: string, ...words: string[]): number {
  const matches = summary.matchAll(new RegExp(`\\b(\\d+) (?:${words.join("|")})\\b`, "g"));
  return [...matches].reduce((sum, [, count]) => sum + Number(count), 0);
}

/** The index of the first line from `start` that ends a block, or the end of the lines. */
export function blockEnd(lines: readonly string[], start: number, ends: (line: string, at: number) => boolean): number {
  let at = start;
  while (at < lines.length && !ends(lines[at] as string, at)) at++;
  return at;
}

/** One text of the lines that aren't blank, without the indent that they share. */
export function dedented(lines: readonly string[]): string {
  const filled = lines.filter((line) => line.trim() !== "");
  const indent = filled.reduce((least, line) => Math.min(least, line.search(/\S/)), Infinity);
  return filled.map((line) => line.slice(indent).trimEnd()).join("\n");
}
