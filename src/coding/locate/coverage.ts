import { z } from "zod";
import { parseJson } from "../../core/json.js";
import { idsAsJson, PYTHON_PATH, REPORTERS } from "../../tools/test-reports/python-reporter.js";
import { PIPED_DESCRIPTOR, strictScript } from "../../tools/test-reports/strict-line.js";
import { quoted } from "../../workspace/process/quote.js";
import type { FailedCheck } from "./failing-tests.js";
import type { SuspectLine } from "./location.js";
import { isOwnCode } from "./parts.js";
import type { Rerun } from "./rerun.js";

/** A file that the failing tests ran, and that is no test. */
export interface Covered {
  readonly path: string;
  /** Best first, by Ochiai's formula. */
  readonly lines: readonly SuspectLine[];
}

/** A slower suite is cut off, and the tests that have run by then do the ranking. */
const SUITE_SECONDS = 30;
/** Time for an interrupted runner to tear down its fixtures. */
const TEARDOWN_SECONDS = 3;
const COUNTING_SECONDS = 20;

/** As `reporters/count-coverage.mjs` prints it. */
const ROW = z.tuple([z.string(), z.int()], z.tuple([z.int(), z.int(), z.int()]));

/** Runs the check once more. Best first, and empty where it runs none of the workspace's Python or JavaScript. */
export async function rankByCoverage(
  failure: Pick<FailedCheck, "command" | "report">,
  rerun: Rerun,
  seconds: number = SUITE_SECONDS,
): Promise<Covered[]> {
  const output = await rerun(await coverageScript(failure, seconds), seconds + TEARDOWN_SECONDS + COUNTING_SECONDS);
  const best = ({ lines }: Covered): number => lines[0]?.score ?? 0;
  return output
    .split("\n")
    .flatMap((text): Covered[] => {
      const row = ROW.safeParse(parseJson(text)).data;
      if (!row || !isOwnCode(row[0])) return [];
      const [path, failing, ...counts] = row;
      const lines = counts.map(([line, failed, passed]) => ({
        line,
        score: failed / Math.sqrt(failing * (failed + passed)),
      }));
      return [{ path, lines: lines.sort((a, b) => b.score - a.score || a.line - b.line) }];
    })
    .sort((a, b) => best(b) - best(a));
}

/** The folder of records is made by the script, since a sandbox has a temporary folder of its own. */
async function coverageScript(
  { command, report }: Pick<FailedCheck, "command" | "report">,
  seconds: number,
): Promise<string> {
  const failing = report?.failures.map(({ id }) => id) ?? [];
  // Where tests are known to fail, one that the time limit interrupts is merely slow.
  const whenCutOff = failing.length > (report?.loadFailures.length ?? 0) ? "failed" : "failed unfinished outside";
  return `(
records=$(mktemp -d "\${TMPDIR:-/tmp}/curb-coverage-XXXXXX") || exit
trap 'rm -rf "$records"' EXIT
set -m
(
  export CURB_COVERAGE="$records" CURB_COVERAGE_ROOT="$(pwd -P)" CURB_COVERAGE_FAILING=${quoted(idsAsJson(failing))}
  export CURB_NODE_OPTIONS=${quoted(`--require ${JSON.stringify(`${REPORTERS}/node/watch-tests.cjs`)}`)}
  export NODE_OPTIONS="$CURB_NODE_OPTIONS $NODE_OPTIONS" PATH=${quoted(`${REPORTERS}/node/bin`)}":$PATH" ${PYTHON_PATH}
  ${await strictScript(command)}
) </dev/null >/dev/null 2>&1 ${PIPED_DESCRIPTOR}>&1 &
job=$!
set +m
ends_within() { limit=$((SECONDS + $1)); while kill -0 $job; do [ $SECONDS -le $limit ] || return; sleep 0.05; done; }
outcomes="failed outside"
ends_within ${seconds} || { outcomes=${quoted(whenCutOff)}; kill -s INT -- -$job; ends_within ${TEARDOWN_SECONDS}; }
kill -s KILL -- -$job
NODE_OPTIONS= ${quoted(process.execPath)} ${quoted(`${REPORTERS}/count-coverage.mjs`)} "$records" $outcomes
) 2>/dev/null`;
}
