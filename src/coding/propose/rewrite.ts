import { extname } from "node:path";
import type { ToolCall } from "../../core/calls.js";
import { FENCE, type Form } from "../../grammar/form.js";
import { languageOf } from "../../workspace/symbols/languages.js";
import { type Definition, outlineOf } from "../../workspace/symbols/outline.js";
import type { SourceFile } from "../context/source-file.js";
import { damageOf } from "../verify/damage.js";

const MARKDOWN = /\.(mdx?|markdown)$/i;
const HEADING = /^(?:\/\/|#) *(\S+)\n+/;

/** What is written whole: a function, a small file, or a file that does not exist yet. */
export interface Target {
  readonly name: string;
  readonly file?: SourceFile;
  readonly definition?: Definition;
}

export interface Rewrite {
  readonly call: ToolCall;
  /** The whole file as it would be. */
  readonly text: string;
}

export function labelOf({ name, definition }: Target): string {
  return definition ? `${definition.qualifiedName} in ${name}` : name;
}

/** A line that starts with the fence would end the block, and in Markdown the model may write one at any time. */
export function fitsInFence({ name, file, definition }: Target): boolean {
  return !MARKDOWN.test(name) && !`\n${file?.text.slice(definition?.start, definition?.end)}`.includes(`\n${FENCE}`);
}

/** A function is started for the model, up to its name: the bracket after that usually shares a token with what follows. */
export function codeForm({ name, file, definition }: Target): Form {
  return {
    kind: "code",
    language: languageName(name),
    start: definition && file ? file.text.slice(definition.start, definition.nameEnd) : "",
  };
}

export function codeIn(block: string): string {
  return block.slice(block.indexOf("\n") + 1, block.lastIndexOf(FENCE)).trimEnd();
}

/**
 * The call that puts a fenced block in the target's place. Undefined where the block changes nothing, or would break
 * the file or drop a definition that is not among `mayDrop`.
 */
export async function rewriteFrom(
  block: string,
  target: Target,
  mayDrop: ReadonlySet<string>,
): Promise<Rewrite | undefined> {
  const { name, file, definition } = target;
  const code = codeIn(block);
  const rewrite = definition && file ? await replaceDefinition(code, file, definition) : replaceFile(code, target);
  if (!rewrite || code === "" || (file && isCopy(file.text, rewrite.text))) return undefined;
  const { broken, dropped } = await damageOf(name, file?.text, rewrite.text);
  return broken || dropped.some((each) => !mayDrop.has(each)) ? undefined : rewrite;
}

function replaceFile(written: string, { name, file }: Target): Rewrite {
  // Models head a block with its file's name, as a comment.
  const [heading, named] = HEADING.exec(written) ?? [];
  const code = heading && named === name && !file?.text.startsWith(heading) ? written.slice(heading.length) : written;
  const text = !file?.text || file.text.endsWith("\n") ? `${code}\n` : code;
  return { call: { name: "write", args: { path: name, content: text } }, text };
}

async function replaceDefinition(code: string, file: SourceFile, old: Definition): Promise<Rewrite | undefined> {
  const [head, tail] = [file.text.slice(0, old.start), file.text.slice(old.end)];
  const outline = await outlineOf(file.name, head + code + tail);
  const written = outline?.functions.filter(({ start }) => start >= old.start && start < old.start + code.length) ?? [];
  const [first] = written;
  if (first?.name !== old.name) return undefined;
  // New helpers stay. What follows them is a usage example, or the rest of the file again.
  const known = new Set(file.outline?.names);
  const repeated = written.findIndex(({ name }, index) => index > 0 && known.has(name));
  const last = written.at(repeated < 0 ? -1 : repeated - 1) as Definition;
  let replacement = code.slice(0, last.end - old.start);
  if (old.docstring && !first.docstring)
    replacement = withDocstring(replacement, first.codeStart - old.start, old.docstring);

  const text = head + replacement + tail;
  const present = file.text.slice(old.start, old.end);
  const isUnique = file.text.indexOf(present) === file.text.lastIndexOf(present);
  return isUnique
    ? { call: { name: "edit", args: { path: file.name, old: present, new: replacement } }, text }
    : undefined;
}

/** The model is asked to leave the docstring out, which saves writing it again. */
function withDocstring(code: string, codeStart: number, docstring: string): string {
  const indent = code.slice(code.lastIndexOf("\n", codeStart) + 1, codeStart);
  return indent.trim() === "" ? `${code.slice(0, codeStart)}${docstring}\n${indent}${code.slice(codeStart)}` : code;
}

/** Blank lines and the ends of lines aside. */
function isCopy(before: string, after: string): boolean {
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
