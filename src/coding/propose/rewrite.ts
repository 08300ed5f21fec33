import { extname } from "node:path";
import { FENCE, type Form } from "../../grammar/form.js";
import { languageOf } from "../../workspace/symbols/languages.js";
import { type Definition, outlineOf } from "../../workspace/symbols/outline.js";
import { wordsIn } from "../context/mentions.js";
import type { SourceFile } from "../context/source-file.js";
import { SMALL_FILE_CHARS } from "../locate/show.js";
import { damageOf } from "../verify/damage.js";
import { editsBetween, type LineEdit, withEdits } from "./edits.js";

const MARKDOWN = /\.(mdx?|markdown)$/i;
const HEADING = /^(?:\/\/|#) *(\S+)\n+/;

export interface CodeSpan {
  readonly start: number;
  readonly end: number;
}

/** What the model writes: a function, a stretch of lines, a small file, or a file that does not exist yet. */
export interface Target extends Partial<CodeSpan> {
  readonly name: string;
  readonly file?: SourceFile;
  readonly definition?: Definition;
  /** Counted from 0, and without `to`. */
  readonly stretch?: { readonly from: number; readonly to: number };
}

export function labelOf({ name, definition, stretch }: Target): string {
  if (stretch) return `lines ${stretch.from + 1}-${stretch.to} in ${name}`;
  return definition ? `${definition.qualifiedName} in ${name}` : name;
}

export function isWhole({ file, definition, stretch }: Target): boolean {
  return !definition && !stretch && (file?.text.length ?? 0) <= SMALL_FILE_CHARS;
}

/** A line that starts with the fence would end the block, and in Markdown the model may write one at any time. */
export function fitsInFence({ name, file, start, end }: Target): boolean {
  return !MARKDOWN.test(name) && !`\n${file?.text.slice(start, end)}`.includes(`\n${FENCE}`);
}

/**
 * The block is started for the model, with a stretch's first line or up to a function's name, since the bracket after
 * that usually shares a token with what follows.
 */
export function codeForm({ name, file, definition, stretch, start = 0 }: Target): Form {
  const text = file?.text ?? "";
  const end = definition?.nameEnd ?? (stretch ? text.indexOf("\n", start) + 1 : 0);
  return { kind: "code", language: languageName(name), start: text.slice(definition?.start ?? start, end) };
}

export function codeIn(block: string): string {
  const code = block.slice(block.indexOf("\n") + 1, block.lastIndexOf(FENCE)).trimEnd();
  // A model may close the block at the end of its last line, and the grammar then has it closed again.
  return code.indexOf(FENCE) === code.length - FENCE.length && code.endsWith(FENCE)
    ? code.slice(0, -FENCE.length)
    : code;
}

/**
 * The file's text with a fenced block in the target's place. Undefined where the block changes nothing, or would break
 * the file or drop a definition that the task doesn't name.
 */
export async function rewriteFrom(block: string, target: Target, task: string): Promise<string | undefined> {
  const { name, file, definition, stretch } = target;
  const code = codeIn(block);
  const written =
    definition && file
      ? await replaceDefinition(code, file, definition)
      : stretch && file
        ? replaceStretch(code, file, stretch)
        : wholeFile(code, target);
  const text = written !== undefined && file ? withoutIdleEdits(file, written, true) : written;
  if (text === undefined || code === "" || text === file?.text) return undefined;
  const { broken, dropped } = await damageOf(name, file?.text, text);
  return broken || dropped.some((each) => !wordsIn(task).has(each)) ? undefined : text;
}

export function wholeFile(written: string, { name, file }: Target): string {
  // Models head a block with its file's name, as a comment.
  const [heading, named] = HEADING.exec(written) ?? [];
  const code = heading && named === name && !file?.text.startsWith(heading) ? written.slice(heading.length) : written;
  return !file?.text || file.text.endsWith("\n") ? `${code}\n` : code;
}

/** The model may stop before the stretch's end, or go on past it. Neither is a change. */
function replaceStretch(code: string, { text }: SourceFile, { from, to }: NonNullable<Target["stretch"]>): string {
  const old = text.split("\n").slice(from, to);
  const edits = editsBetween(old.join("\n"), code).filter(
    (edit) => edit.to < old.length || edit.lines.length === edit.to - edit.from,
  );
  return withEdits(
    text,
    edits.map((edit) => ({ ...edit, from: from + edit.from, to: from + edit.to })),
  );
}

async function replaceDefinition(code: string, file: SourceFile, old: Definition): Promise<string | undefined> {
  const [head, tail] = [file.text.slice(0, old.start), file.text.slice(old.end)];
  const outline = await outlineOf(file.name, head + code + tail);
  const written = outline?.functions.filter(({ start }) => start >= old.start && start < old.start + code.length) ?? [];
  const [first] = written;
  if (first?.name !== old.name) return undefined;
  // New helpers stay. What follows them is a usage example, or the rest of the file again.
  const known = new Set(file.outline?.names);
  const repeated = written.findIndex(({ name }, index) => index > 0 && known.has(name));
  const last = written.at(repeated < 0 ? -1 : repeated - 1) as Definition;
  const replacement = code.slice(0, last.end - old.start);
  const lacksDocstring = old.docstring !== undefined && !first.docstring;
  const whole = lacksDocstring ? withDocstring(replacement, first.codeStart - old.start, old.docstring) : replacement;
  return head + whole + tail;
}

/** The model is asked to leave the docstring out, which saves writing it again. */
export function withDocstring(code: string, codeStart: number, docstring: string): string {
  const indent = code.slice(code.lastIndexOf("\n", codeStart) + 1, codeStart);
  return indent.trim() === "" ? `${code.slice(0, codeStart)}${docstring}\n${indent}${code.slice(codeStart)}` : code;
}

/** Leaves out the edits that only drop comments and blank lines, and for a fix those that only add or reword them too. */
export function withoutIdleEdits({ name, text }: SourceFile, written: string, isFix: boolean): string {
  const language = languageOf(name)?.grammar;
  const comment = language === "python" ? /(?:^|\s)#(?: .*)?$/ : /(?:^|\s)\/\/(?: .*)?$/;
  const codeOf = (lines: readonly string[]): string => lines.map((line) => line.replace(comment, "")).join("\n");
  const old = text.split("\n");
  const edits = editsBetween(text, written);
  const isIdle = ({ from, to, lines }: LineEdit): boolean =>
    isCopy(codeOf(old.slice(from, to)), isFix ? codeOf(lines) : lines.join("\n"));
  const real = edits.filter((edit) => !isIdle(edit));
  // The gap after a new definition can come out as an edit of its own.
  const isGap = ({ from, to }: LineEdit): boolean =>
    !isFix && from === to && real.some((edit) => Math.abs(from - edit.to) <= 2);
  return withEdits(text, language ? edits.filter((edit) => real.includes(edit) || isGap(edit)) : edits);
}

/** Blank lines and the ends of lines aside. */
export function isCopy(before: string, after: string): boolean {
  const lines = (text: string): string =>
    text
      .split("\n")
      .map((line) => line.trimEnd())
      .filter(Boolean)
      .join("\n");
  return lines(before) === lines(after);
}

export function languageName(name: string): string {
  return languageOf(name)?.grammar ?? extname(name).replace(/\W/g, "");
}
