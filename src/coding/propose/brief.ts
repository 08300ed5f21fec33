import { fenced } from "../../core/text.js";
import { excerpt } from "../../tools/output/excerpt.js";
import { describeReport } from "../../tools/test-reports/describe.js";
import { isTestFile } from "../../workspace/files/tested-code.js";
import type { Place } from "../../workspace/place.js";
import { type Excerpt, textOf } from "../context/excerpts.js";
import { openSource } from "../context/source-file.js";
import type { CheckRun } from "../verify/check-run.js";
import { sitesIn } from "../verify/sites.js";
import { languageName, type Target } from "./rewrite.js";

const MAX_FAILURE_CHARS = 700;
const MAX_TEST_LINES = 3;
/** Underlines, and a stack's frames. */
const NOISE = /^[\s^~]*$|^\s+at /;

/** A failure in few tokens, with the lines of the tests that it points to. */
export async function briefFailure(run: CheckRun, place: Place): Promise<string> {
  const { workspace } = place;
  const output = run.report?.failures.length ? describeReport(run.report, MAX_FAILURE_CHARS) : run.output;
  const lines = output
    .replaceAll(`${workspace}/`, "")
    .split("\n")
    .filter((line) => !NOISE.test(line));
  const tested: string[] = [];
  for (const { name, line } of sitesIn(run, workspace)
    .filter((site) => isTestFile(site.name))
    .slice(0, MAX_TEST_LINES)) {
    const text = (await openSource(name, place))?.text.split("\n")[line - 1]?.trim();
    if (text && !output.includes(text)) tested.push(`${name}:${line}: ${text}`);
  }
  return excerpt([...tested, ...lines].join("\n"), MAX_FAILURE_CHARS);
}

/** The excerpts as fenced blocks. `hidden` is a function whose code is left out, so that it can't be copied. */
export function showCode(excerpts: readonly Excerpt[], hidden?: Target): string[] {
  return excerpts.map((shown) => {
    const { file } = shown;
    const [text, offset] = [textOf(shown), shown.definition?.start ?? 0];
    const gap = hidden?.name === file.name ? hidden.definition : undefined;
    if (!gap || gap.start < offset || gap.start >= offset + text.length) return show(file.name, text);
    const dots = gap.docstring ? "\n    ..." : "...";
    return show(file.name, text.slice(0, gap.codeStart - offset) + dots + text.slice(gap.end - offset));
  });
}

function show(name: string, text: string): string {
  return `${name}:\n${fenced(text, languageName(name))}`;
}
