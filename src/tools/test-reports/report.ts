export type TestStatus = "passed" | "failed" | "skipped";

export interface StackFrame {
  /** From the workspace. A report holds only frames of the project's own code. */
  readonly path: string;
  readonly line: number;
  readonly name?: string;
  /** The line's source, where the runner shows it. */
  readonly code?: string;
}

export interface TestFailure {
  readonly id: string;
  /** With the values got and wanted, and then the exception's causes. */
  readonly message: string;
  /** Innermost first. A wrapped exception's frames come before those of its wrapper. */
  readonly frames: readonly StackFrame[];
  /** What the test printed, where the runner captures it. */
  readonly printed?: string;
}

export interface TestReport {
  readonly runner: string;
  /** Ids are the same from run to run, and hold no line numbers or times. Namesakes end in ` #2`, ` #3` and so on. */
  readonly tests: ReadonlyMap<string, TestStatus>;
  /** False where passed and skipped tests are only counted. */
  readonly listsAll: boolean;
  /** True where they are not even counted, as under `go test` without `-v`. */
  readonly onlyFailures?: boolean;
  /** Load failures count as failed. */
  readonly counts: Readonly<Record<TestStatus, number>>;
  readonly failures: readonly TestFailure[];
  /** The ids among the failures that are no tests: a file or package that doesn't load or compile, or a failed hook. */
  readonly loadFailures: readonly string[];
}

/** An id without the number that tells it from its namesakes. */
export function sharedName(id: string): string {
  return id.replace(/ #\d+$/, "");
}
