import { sharedName, type TestReport } from "./report.js";

export interface ReportChanges {
  /** They failed before, and pass now. A load failure that is gone is one of them. */
  mended: string[];
  /** They fail now, and passed or were skipped before. New load failures are among them. */
  broken: string[];
  /** They fail now, and either failed before or did not run. */
  stillFailing: string[];
  /** They failed before, and now are skipped or gone. Where only counts tell, they can't be shown to pass. */
  dropped: string[];
}

export function compareReports(before: TestReport, after: TestReport): ReportChanges {
  const changes: ReportChanges = { mended: [], broken: [], stillFailing: [], dropped: [] };
  const [oldLoads, newLoads] = [new Set(before.loadFailures), new Set(after.loadFailures)];
  const gone = before.failures.map(({ id }) => id).filter((id) => after.tests.get(id) !== "failed");
  const goneTests = gone.filter((id) => !oldLoads.has(id));

  const noneBroke = before.listsAll || noPassWasLost(before, after, goneTests.length);
  const wasHidden = (id: string): boolean => oldLoads.has(id.split(" > ")[0] as string);
  for (const { id } of after.failures) {
    const was = before.tests.get(id);
    const broke = was ? was !== "failed" : newLoads.has(id) || !(noneBroke || wasHidden(id));
    changes[broke ? "broken" : "stillFailing"].push(id);
  }

  const hidden = changes.broken.some((id) => newLoads.has(id));
  const brokenTests = changes.broken.filter((id) => !newLoads.has(id) && before.tests.get(id) !== "skipped");
  const gained = after.counts.passed - before.counts.passed + brokenTests.length;
  const unlistedPass = !after.listsAll && (after.onlyFailures ? !hidden : gained >= goneTests.length);
  const ranAny = after.onlyFailures || after.counts.passed + after.failures.length > newLoads.size;
  const thinned = after.listsAll ? namesWithFewerTests(before, after) : new Set<string>();
  for (const id of gone) {
    const now = after.tests.get(id);
    const passes = now ? now === "passed" && !thinned.has(sharedName(id)) : oldLoads.has(id) ? ranAny : unlistedPass;
    changes[passes ? "mended" : "dropped"].push(id);
  }
  return changes;
}

/** Whether new failures must be tests that did not run before, behind a load failure or a stop at the first failure. */
function noPassWasLost(before: TestReport, after: TestReport, noLongerFailing: number): boolean {
  if (before.onlyFailures) return false;
  const notFailing = ({ counts }: TestReport): number => counts.passed + counts.skipped;
  return notFailing(before) === 0 || notFailing(after) >= notFailing(before) + noLongerFailing;
}

/** When one of several namesakes is deleted, the next takes its id, and must not pass for it. */
function namesWithFewerTests(before: TestReport, after: TestReport): Set<string> {
  return new Set([...before.tests.keys()].filter((id) => !after.tests.has(id)).map(sharedName));
}
