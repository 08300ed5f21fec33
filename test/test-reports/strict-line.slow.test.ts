import { expect, test } from "vitest";
import { isRunning } from "../tools/fixture.js";
import { project } from "./support.js";

/** Prints more than a pipe holds, and only then gives its verdict. Python would die of a closed pipe with code 1. */
const FILES = {
  "talk.py": "import sys\nfor n in range(9): print('line 0\\n' * 9000)\nsys.exit(int(sys.argv[1]))\n",
  "run_tests.sh": "sleep 0.2; exit $1",
};

test.each([
  "CMD | tail -1",
  "CMD 2>&1 | head -1",
  "CMD |& grep -q line",
  "true && A=1 CMD | sort | /usr/bin/env head -n 1 > /dev/null",
  "CMD | { read -r first; }",
  "set -eu; time CMD | # the first\n head -1",
  'first=$(CMD | head -1) && test "$first" = "line 0"',
  "CMD &",
  "CMD | head -1 &",
  "CMD & echo started; exit 0",
  "(CMD &)",
  "CMD & true & wait",
  "CMD & wait $!",
  "trap 'echo bye' EXIT; CMD &",
  "CMD & test -d .",
  "exec CMD",
  "CMD | while read -r line; do break; done",
])("the line %j passes or fails as its command does", async (line) => {
  const { check, jobs } = project(FILES);
  expect(await check(line.replace("CMD", "python3 -S talk.py 0"))).toMatchObject({ ok: true });
  const { ok, output } = await check(line.replace("CMD", "python3 -S talk.py 3"));
  expect([ok, output]).toEqual([false, expect.stringMatching(/\[exit code 3\]$/)]);
  expect(jobs.all).toEqual([]);
});

test.each([
  ["yes | head -1", true],
  ["cat /dev/zero | head -c 1", true],
  ["echo a | grep -q b", false],
  ["! echo a | grep -q b", true],
  ["set +o pipefail; python3 -S talk.py 1 | grep -q line", true],
  [`true | (exit 4) | true; test "\${PIPESTATUS[*]}" = "0 4 0"`, true],
  ["cat <<EOF | grep -q 'a | b &'\na | b &\nEOF", true],
  ["test $((6 & 3 | 8)) = 10; case a in b | a) ;; *) false ;; esac", true],
  ["sleep 60 & kill $!; test -d .", true],
  ["sh run_tests.sh 1 & sh run_tests.sh 0", false],
  ["if (", false],
])("the line %j passes: %s", async (line, ok) => {
  expect(await project(FILES).check(line)).toMatchObject({ ok });
});

test("a server that the line starts for its tests is stopped, and not waited for", async () => {
  const { check, fixture, jobs } = project(FILES);
  expect(await check("sleep 600 & echo $! > pid; sh run_tests.sh 0")).toMatchObject({ ok: true });
  expect(isRunning(fixture.text("pid"))).toBe(false);
  expect(jobs.all).toEqual([]);
});

test("a job that never ends and is all that the line does is a timeout", async () => {
  const { ok, output } = await project({}).check("sleep 600 &", { timeout: 0.3 });
  expect([ok, output]).toEqual([false, expect.stringContaining("Timed out")]);
});

test("a model's own line is no check, so its pipeline ends as bash has it", async () => {
  expect(await project({}).run("false | true")).toMatchObject({ ok: true });
});
