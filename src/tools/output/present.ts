import { REMARK_CHARS } from "../../core/text.js";
import { describeReport } from "../test-reports/describe.js";
import { findTestRun, showsLog, type TestRun } from "../test-reports/find-run.js";
import type { Runs } from "../test-reports/read-report.js";
import type { TestReport } from "../test-reports/report.js";
import type { ToolContext } from "../tool.js";
import { excerpt } from "./excerpt.js";
import { asDrawn, fold } from "./fold.js";
import { keepOutput } from "./kept-output.js";
import { plainText } from "./plain-text.js";
import { compressWithSqz } from "./sqz.js";

/** Beside the usual remarks, a result may tell of a job and of a change of folder. */
const STATUS_CHARS = REMARK_CHARS + 50;
/** What it costs to say where the whole output is. */
const ADVICE_CHARS = 80;
const REST_HEADING = "\n[Other output:]\n";
/** An excerpt needs this much for its own remarks. */
const MIN_REST_CHARS = 120;

export interface CheckOutput {
  /** The test runs that are known from elsewhere than the output. */
  readonly runs: Runs;
  readonly onReport: (report: TestReport | undefined) => void;
}

/** A command's output as the model gets it. Where that is not all of it, a last line says where the rest is. */
export async function presentOutput(
  raw: string,
  command: string,
  context: ToolContext,
  check?: CheckOutput,
): Promise<string> {
  // The command's output is masked already, but colour codes inside a value may have hidden it.
  const plain = context.secrets.mask(plainText(raw));
  const [whole, drawn] = [plain.replaceAll("\r", "\n"), asDrawn(plain)];
  const maxChars = context.maxOutputChars - STATUS_CHARS;
  const run = await findTestRun(drawn, context, check?.runs);
  check?.onReport(run?.report);

  let shown = run?.report.failures.length ? failuresFirst(run, maxChars, context.check?.before) : undefined;
  if (shown && !check && drawn.length <= maxChars) {
    if (drawn.length <= shown.length + ADVICE_CHARS || (await showsLog(command))) shown = undefined;
  }
  if (plain === "") return shown ?? "(no output)";
  if (!shown) {
    const compressed = context.sqz ? await compressWithSqz(whole, command, context) : undefined;
    shown = fitted(asDrawn(plainText(compressed ?? "")) || drawn, maxChars);
  }
  if (shown === whole) return shown;
  // The command has run, so a full disk must not cost the model its result.
  const kept = context.outputDir && (await keepOutput(`${whole}\n`, context.outputDir).catch(() => undefined));
  const advice = kept ? `read or search ${kept}` : "send it to a file and read or search that";
  return `${shown}\n[Shortened. If you need the whole output, ${advice}]`;
}

/** The report, and then what else was printed. That is sure of a third of the room. */
function failuresFirst({ report, rest }: TestRun, maxChars: number, before?: TestReport): string {
  if (rest === "") return describeReport(report, maxChars, before);
  const room = maxChars - REST_HEADING.length;
  const reserved = Math.min(rest.length, Math.max(Math.floor(room / 3), MIN_REST_CHARS));
  const described = describeReport(report, room - reserved, before);
  return described + REST_HEADING + fitted(rest, room - described.length);
}

function fitted(text: string, maxChars: number): string {
  return text.length <= maxChars ? text : excerpt(fold(text), maxChars);
}
