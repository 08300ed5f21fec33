/** How a test runner frames one failure. Each pattern matches from the start of a line. */
interface Framing {
  /** Something that the output must also hold, where `start` alone could be ordinary text. */
  readonly sign?: RegExp;
  readonly start: RegExp;
  /** The first line that is no longer part of it. The next `start` ends it too. */
  readonly end: RegExp;
  /** Where the message begins, if not at the top. */
  readonly message?: RegExp;
}

const FRAMINGS: Readonly<Record<string, Framing>> = {
  pytest: { sign: /^=+ (?:FAILURES|ERRORS) =+$/m, start: /_+ [^_\n].* _+$/, end: /=+ .+ =+$/, message: /^E / },
  unittest: {
    start: /={70}\n(?:FAIL|ERROR): /,
    end: /-{70}\nRan \d/,
    message: /^(?!FAIL: |ERROR: )[\w.]+(?:: |$)/,
  },
  tap: { start: / *not ok \d(?!.*# TODO)/, end: / *(?:\.\.\.$|ok \d|1\.\.\d|# Subtest: )/, message: /^ +error: / },
  nodeSpec: { sign: /^✖ failing tests:$/m, start: /test at .+:\d+\n✖ /, end: /[^\s✖]/ },
  vitest: { start: / FAIL {2}\S/, end: /⎯{3}/, message: /^\S/ },
  jest: { start: / {2}● (?!Console$)/, end: /\S/ },
  // A message's later lines may have no indent, so only the blank line after the stack ends it.
  mocha: { sign: /^ {2}\d+ failing$/m, start: / {2}\d+\) .*\n {5}/, end: /$(?<=^ +at .*\n)/, message: /^ +\w*Error\b/ },
  // Under -v a test's messages come before its verdict, and otherwise after.
  go: {
    start: /(?:=== (?:RUN|CONT|NAME) .*\n(?: .*\n){1,200})? *--- FAIL: |panic: /,
    end: /=== |--- |FAIL\b|ok\s|exit status /,
  },
  cargo: { start: /---- \S.* stdout ----$/, end: /failures:$/, message: /^thread '/ },
};
/** Bounds the time spent on a flood of them. */
const MAX_FAILURES = 2000;

export interface Failure {
  readonly start: number;
  readonly end: number;
  readonly message?: RegExp;
}

/** Where each failure's report stands in a test run's output, in order. None for other output. */
export function findFailures(text: string): Failure[] {
  const found = Object.values(FRAMINGS)
    .filter(({ sign }) => sign?.test(text) ?? true)
    .flatMap((framing) => framedBy(framing, text))
    .sort((a, b) => a.start - b.start);
  // A failure may quote another runner's output.
  let covered = 0;
  return found.filter(({ start, end }) => {
    if (start < covered) return false;
    covered = end;
    return true;
  });
}

function framedBy({ start, end, message }: Framing, text: string): Failure[] {
  const starts = new RegExp(`^(?:${start.source})`, "gm");
  const ends = new RegExp(`^(?:${start.source}|${end.source})`, "gm");
  const failures: Failure[] = [];
  for (let match = starts.exec(text); match && failures.length < MAX_FAILURES; match = starts.exec(text)) {
    ends.lastIndex = starts.lastIndex;
    starts.lastIndex = ends.exec(text)?.index ?? text.length;
    failures.push({ start: match.index, end: starts.lastIndex, message });
  }
  return failures;
}
