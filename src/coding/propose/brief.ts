import { fenced, firstLines } from "../../core/text.js";
import { excerpt } from "../../tools/output/excerpt.js";
import { describeReport } from "../../tools/test-reports/describe.js";
import { isTestFile } from "../../workspace/files/tested-code.js";
import type { Place } from "../../workspace/place.js";
import type { Definition } from "../../workspace/symbols/outline.js";
import { openSource, openText, type SourceFile } from "../context/source-file.js";
import { SMALL_FILE_CHARS } from "../locate/show.js";
import type { CheckRun } from "../verify/check-run.js";
import { type FailureSite, sitesIn } from "../verify/sites.js";
import { type CodeSpan, languageName, type Target } from "./rewrite.js";

const MAX_FAILURE_CHARS = 700;
const MAX_TEST_LINES = 3;
const MAX_TEST_CHARS = 400;
const MAX_DOCSTRING_CHARS = 400;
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
  const [first, ...others] = sitesIn(run, workspace).filter((site) => isTestFile(site.name));
  const test = first && run.report && (await testUpTo(first, place));
  const tested: string[] = [];
  for (const { name, line } of [...(first && !test ? [first] : []), ...others].slice(0, MAX_TEST_LINES)) {
    const text = (await openText(name, place))?.text.split("\n")[line - 1]?.trim();
    if (text && !output.includes(text)) tested.push(`${name}:${line}: ${text}`);
  }
  const failure = excerpt([...tested, ...lines].join("\n"), MAX_FAILURE_CHARS);
  return test ? `${failure}\n\n${test}` : failure;
}

/** The end of a test function, up to its failing line. It shows what the code under test was given. */
async function testUpTo({ name, line }: FailureSite, place: Place): Promise<string | undefined> {
  const file = await openSource(name, place);
  const upTo = firstLines(file?.text ?? "", line);
  const test = file?.outline?.functions.find(({ start, end }) => start < upTo.length && upTo.length <= end);
  const start = Math.max(test?.start ?? Infinity, upTo.indexOf("\n", upTo.length - MAX_TEST_CHARS) + 1);
  return start < upTo.length ? show(name, upTo.slice(start)) : undefined;
}

/** A suspect as a fenced block, in its file if that is small. A function's code can be hidden, so that it can't be copied. */
export function showSuspect(
  { file, definition, start, end }: Target & CodeSpan & { readonly file: SourceFile },
  hidesCode: boolean,
): string {
  const { name, text } = file;
  const isSmall = text.length <= SMALL_FILE_CHARS;
  const head = definition && !isSmall ? shortHead(file, definition) : undefined;
  const [from, to] = isSmall ? [0, text.length] : [definition?.codeStart ?? start, end];
  const code =
    hidesCode && definition
      ? `${text.slice(from, definition.codeStart)}${definition.docstring ? "\n    " : ""}...${text.slice(definition.end, to)}`
      : text.slice(from, to);
  const owner = isSmall ? "" : (definition?.qualifiedName.match(/^(.*)\./)?.[1] ?? "");
  return show(name, (head ?? "") + code.replace(/\n$/, ""), owner && `${name}, in ${owner}`);
}

/** A function up to its code. Of a long docstring, the start says what matters. */
export function shortHead({ text }: SourceFile, { start, codeStart, docstring = "" }: Definition): string {
  const head = text.slice(start, codeStart);
  const [cut, lastLine] = [docstring.lastIndexOf("\n", MAX_DOCSTRING_CHARS), docstring.lastIndexOf("\n")];
  if (docstring.length <= MAX_DOCSTRING_CHARS || cut < 0) return head;
  return head.replace(docstring, () => docstring.slice(0, cut) + docstring.slice(lastLine));
}

export function show(name: string, text: string, heading?: string): string {
  return `${heading || name}:\n${fenced(text, languageName(name))}`;
}
