/** A place that a task or a failure may be about. It holds no offset, so it still means the same after an edit. */
export interface Location {
  /** From the workspace. */
  readonly path: string;
  /** A declaration's qualified name, such as `Triangle.area`. Absent for a whole file. */
  readonly name?: string;
  /** A few words, for a model or a person. */
  readonly why: string;
  /** From a failure: the lines that its tests ran, or that it points to, best first. They hold until the file changes. */
  readonly lines?: readonly SuspectLine[];
  /** From a failure: all the evidence, added up. */
  readonly score?: number;
  /** The task itself names it, so it is more than a guess. */
  readonly named?: boolean;
}

export interface SuspectLine {
  /** Counted from 1, in the file. */
  readonly line: number;
  /** From 0 to a little over 1, which it reaches where every failing test runs the line and no passing test does. */
  readonly score: number;
}
