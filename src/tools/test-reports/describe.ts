import { clip, withoutTimings } from "../../core/text.js";
import { compareReports } from "./compare.js";
import { type Alike, describeAlike, groupByCause, listIds } from "./describe-failures.js";
import type { TestFailure, TestReport } from "./report.js";

/** An id, a short message and a frame. With less room for each, the later failures are only named. */
const MIN_FAILURE_CHARS = 240;
const MAX_LIST_CHARS = 300;
/** Whoever has read this many causes has enough to do, however much room is left. */
const MAX_CAUSES = 20;

/** Each distinct failure once, then what changed since `before`, then the counts, within `maxChars`. */
export function describeReport(report: TestReport, maxChars: number, before?: TestReport): string {
  const listChars = Math.min(MAX_LIST_CHARS, Math.floor(maxChars / 8));
  const list = (title: string, ids: readonly string[] = []): string[] =>
    ids.length > 0 ? [`${title}: ${listIds(ids, listChars)}`] : [];

  const changes = before && compareReports(before, report);
  const oldMessages = new Map(before?.failures.map((failure) => [failure.id, steadyMessage(failure)]));
  const isOld = (failure: TestFailure): boolean => oldMessages.get(failure.id) === steadyMessage(failure);
  const ending = [
    ...list("Broken by the change", changes?.broken),
    ...list("Mended", changes?.mended),
    ...list("Failed before, and now skipped or gone", changes?.dropped),
    ...list("Failing as before", idsOf(report.failures.filter(isOld))),
    describeCounts(report),
  ].join("\n");

  // What doesn't load often explains the other failures, and what broke is to be put right first.
  const [loads, broken] = [new Set(report.loadFailures), new Set(changes?.broken)];
  const rank = ({ id }: TestFailure): number => (loads.has(id) ? 0 : broken.has(id) ? 1 : 2);
  const causes = groupByCause(report.failures.filter((failure) => !isOld(failure)).sort((a, b) => rank(a) - rank(b)));
  const room = maxChars - ending.length - 1;
  const allFit = causes.length <= Math.min(room / MIN_FAILURE_CHARS, MAX_CAUSES);
  const fitting = Math.min(Math.floor((room - listChars) / MIN_FAILURE_CHARS), MAX_CAUSES);
  const shown = allFit ? causes : causes.slice(0, Math.max(fitting, 1));
  const others = list("Also failed", idsOf(causes.slice(shown.length).flat()));
  const details = shareRoom(shown, room - others.join("").length - 1);
  return clip([...details, ...others, ending].join("\n"), maxChars);
}

function idsOf(failures: readonly TestFailure[]): string[] {
  return failures.map(({ id }) => id);
}

function steadyMessage({ message }: TestFailure): string {
  return withoutTimings(message).replace(/\b0x[0-9a-f]{6,}/g, "");
}

function describeCounts({ runner, counts: { failed, passed, skipped }, onlyFailures }: TestReport): string {
  const parts = [`${failed} failed`, !onlyFailures && `${passed} passed`, skipped > 0 && `${skipped} skipped`];
  return `${runner}: ${parts.filter(Boolean).join(", ")}.`;
}

/** Equal shares, where what a short failure leaves goes to the longer ones. */
function shareRoom(causes: readonly Alike[], room: number): string[] {
  const wanted = causes.map((alike, at) => ({ alike, at, chars: describeAlike(alike, room).length }));
  const details: string[] = [];
  let left = room;
  for (const [done, { alike, at, chars }] of wanted.sort((a, b) => a.chars - b.chars).entries()) {
    const share = Math.floor(left / (causes.length - done)) - 1;
    const detail = describeAlike(alike, chars <= share ? room : share);
    details[at] = detail;
    left -= detail.length + 1;
  }
  return details;
}
