import { clip, counted, cutMiddle } from "../../core/text.js";
import { excerpt } from "./excerpt.js";
import { type Failure, findFailures } from "./test-failures.js";

/** A name, a place and a short message. With less for each, the later failures are only counted. */
const MIN_FAILURE_CHARS = 160;
/** For the rest of the output, whose end holds the totals. */
const MIN_REST_CHARS = 500;
const MAX_LINE_CHARS = 300;
/** Bounds the time spent on a test that logs millions of lines. */
const MAX_REPORT_CHARS = 400_000;
const HEADING_CHARS = 100;
const GAP = "…";
const RULE = /([-=_⎯])\1{3,}/g;
const PLACE = /\w\.\w{1,5}(?::|", line )\d/;
const LIBRARY = /node_modules|site-packages|\(node:|\/lib\/python|\/rustc\//;

/** A test run within `maxChars`: each failure's detail, then what fits of the rest. Undefined for other output. */
export function failuresFirst(text: string, maxChars: number): string | undefined {
  const failures = findFailures(text);
  const room = maxChars - MIN_REST_CHARS - HEADING_CHARS;
  if (failures.length === 0 || room < MIN_FAILURE_CHARS) return undefined;
  const shown = failures.slice(0, Math.floor(room / MIN_FAILURE_CHARS));
  const details = shareRoom(shown, text, room).join("\n");

  const between = failures.map(({ start }, at) => text.slice(failures[at - 1]?.end ?? 0, start));
  const rest = (between.join("") + text.slice(failures.at(-1)?.end)).trim();
  const more =
    failures.length > shown.length ? ` ${counted(failures.length - shown.length, "more failure")} left out.` : "";
  const heading = `[Those are the failures.${more} The rest of the output:]`;
  // What passed is seldom worth a slow model's time, however much room is left.
  const restChars = Math.min(maxChars - details.length - HEADING_CHARS, Math.max(maxChars / 5, MIN_REST_CHARS));
  return [details, heading, excerpt(rest, restChars)].join("\n").trimEnd();
}

/** Equal shares, where what a short failure leaves goes to the longer ones. */
function shareRoom(failures: readonly Failure[], text: string, room: number): string[] {
  const details = new Map<Failure, string>();
  let left = room;
  for (const failure of failures.toSorted((a, b) => a.end - a.start - (b.end - b.start))) {
    const share = Math.floor(left / (failures.length - details.size)) - 1;
    const detail = shorten(text.slice(failure.start, failure.end).trimEnd(), failure.message, share);
    details.set(failure, detail);
    left -= detail.length + 1;
  }
  return failures.map((failure) => details.get(failure) as string);
}

/** Keeps the name, the message's first line and the place in the project's code, then the lines around the message. */
function shorten(report: string, message: RegExp | undefined, maxChars: number): string {
  if (report.length <= maxChars) return report;
  const lineChars = Math.min(MAX_LINE_CHARS, Math.floor(maxChars / 2));
  const lines = cutMiddle(report, MAX_REPORT_CHARS, "")
    .split("\n")
    .filter((line) => /[^-=_\s]/.test(line))
    .map((line) => clip(line.replace(RULE, "$1$1$1"), lineChars));
  const isMessage = (line = ""): boolean => message?.test(line) ?? false;
  const focus = Math.max(lines.findIndex(isMessage), 0);
  // Python tells an exception's cause first.
  const last = Math.max(
    lines.findLastIndex((line, at) => isMessage(line) && !isMessage(lines[at - 1])),
    0,
  );
  const distance = (at: number): number => (at >= focus ? at - focus : (focus - at) * 3);
  const nearest = [...lines.keys()].sort((a, b) => distance(a) - distance(b));
  const place = nearest.find((at) => PLACE.test(lines[at] as string) && !LIBRARY.test(lines[at] as string));

  const kept = new Set<number>();
  // Those four may each be followed by a gap.
  let chars = 4 * (GAP.length + 1);
  for (const at of new Set([0, focus, place ?? focus, last, ...nearest])) {
    chars += (lines[at] as string).length + 1;
    if (chars > maxChars) break;
    kept.add(at);
  }
  return lines.flatMap((line, at) => (kept.has(at) ? [line] : kept.has(at - 1) ? [GAP] : [])).join("\n");
}
