import { isUtf8 } from "node:buffer";
import { z } from "zod";
import { ToolError } from "../core/errors.js";
import { countNewlines } from "../core/text.js";
import { displayPath, resolvePath } from "../workspace/files/paths.js";
import { decodeText, loadForChange, statIfPresent } from "../workspace/files/text-file.js";
import type { Secrets } from "../workspace/secrets/filter.js";
import { defineTool } from "./define-tool.js";
import { findExact, type Span, type Splice } from "./editing/find-spans.js";
import { lookalikeRemark, respell } from "./editing/lookalikes.js";
import { nearestText } from "./editing/nearest-text.js";
import { planEdit, planEvery } from "./editing/plan-edit.js";
import { ESCAPED, markLines, textArgument } from "./editing/text-argument.js";
import { missingPath } from "./files/missing-path.js";
import { quotableChars, quoteIfSmall } from "./files/quote.js";
import { offeredIf } from "./offered.js";
import type { Tool, ToolContext } from "./tool.js";

const BOM_BYTES = "\xef\xbb\xbf";

const MAX_REPLACED = 5000;
const MAX_LINES_NAMED = 10;

const TERSE_DESCRIPTION = "Replace text in a file. old is the wrong line, copied exactly. new is the corrected line.";
const DESCRIPTION =
  "Replace text in a file. old is one or more lines, or part of one, copied exactly and without line numbers. " +
  "It must match once, unless all is true, which replaces every match.";

interface Edit {
  readonly path: string;
  readonly old: string;
  readonly replacement: string;
  readonly all?: boolean;
}

interface WorkedOut {
  /** A character for each of the file's bytes. */
  readonly text: string;
  readonly matches: readonly Span[];
  /** The exact matches, where all are to be replaced. */
  readonly every: readonly Span[];
  readonly splices: readonly Splice[];
  readonly after: Buffer;
}

export function editTool(terse: boolean, escapeFlag: boolean): Tool {
  const tool = defineTool({
    name: "edit",
    description: terse ? TERSE_DESCRIPTION : DESCRIPTION,
    schema: z.object({
      path: z.string(),
      old: z.string(),
      new: z.string(),
      ...offeredIf(!terse, { all: z.boolean().optional() }),
      ...offeredIf(escapeFlag, ESCAPED),
    }),
    effects: "write",
    access(args) {
      const { old, replacement } = textsOf(args);
      const change = `${markLines("-", old).replace(/\n$/, "")}\n${markLines("+", replacement)}`;
      return { paths: [args.path], unmasks: true, change: args.all ? ` (at every match)\n${change}` : change };
    },
    run: (args, context) => edit({ path: args.path, all: args.all, ...textsOf(args) }, terse, context),
  });
  return { ...tool, recordsChanges: true };
}

function textsOf(args: { old: string; new: string; escaped?: boolean }): Pick<Edit, "old" | "replacement"> {
  const [old, replacement] = [textArgument(args.old, args.escaped), textArgument(args.new, args.escaped)];
  if (old === "") {
    throw new ToolError(
      "old is empty. To add text, put a line of the file in old, and that line plus yours in new. To create a file, use write.",
    );
  }
  if (old === replacement) {
    throw new ToolError("old and new are the same. Put the file's present text in old, and the changed text in new.");
  }
  return { old, replacement };
}

async function edit({ path, all, ...written }: Edit, terse: boolean, context: ToolContext): Promise<string> {
  const { workspace, memory } = context;
  const target = await resolvePath(workspace, path);
  const name = displayPath(workspace, target);
  const stats = await statIfPresent(target);
  if (!stats) throw await missingPath(target, context, "To create it, use write.");
  const before = await loadForChange(target, name, stats);
  if (before.length === 0) throw new ToolError(`${name} is empty. Use write.`);
  const { old, replacement } = unmasked(written, before, context.secrets);
  if (/\P{ASCII}/u.test(old + replacement) && !isUtf8(before)) {
    throw new ToolError(
      `Not edited: the encoding of ${name} is not UTF-8, so old and new can hold only ASCII. Edit around the other characters, or convert the file with iconv.`,
    );
  }

  const { text, matches, every, splices, after } = workOut(before, { old, replacement, all });
  const earlier = memory.insertedBy([target, old, replacement]);
  if (earlier !== undefined && stillStands(text, earlier, [...matches, ...every]))
    return `This edit is already applied to ${name}.`;
  if (every.length > MAX_REPLACED) {
    throw new ToolError(`Not edited: old matches over ${MAX_REPLACED} times in ${name}. Use shell with sed.`);
  }
  if (matches.length > 1 && every.length === 0) {
    const advice = all
      ? "With all, old must match exactly, with the file's own spacing."
      : `Add nearby text to old so that it matches once${terse ? "" : ", or set all"}.`;
    throw new ToolError(
      `Not edited: old matches more than once in ${name}, at lines ${linesOf(text, matches)}. ${advice}`,
    );
  }
  const [first] = splices;
  if (!first) {
    const problem = matches.length > 0 ? `old is indented differently in ${name}` : `old was not found in ${name}`;
    throw new ToolError(`Not edited: ${problem}. ${realText(target, before, written.old, context)}`);
  }
  if (after.equals(before)) {
    throw new ToolError(
      `Not edited: that would change nothing in ${name}. ${realText(target, before, written.old, context)}`,
    );
  }

  await context.writeFile(target, after);
  memory.noteEdited(target, before, after);
  memory.noteInserted([target, old, replacement], first.inserted);
  if (splices.length === 1) return `Edited ${name} at line ${linesOf(text, splices)}.`;
  return `Edited ${name} in ${splices.length} places, at lines ${linesOf(text, splices)}.`;
}

/** What a call would make of this content, for showing it. The same content where it can't be applied. */
export function previewEdit(before: Buffer, args: Parameters<typeof textsOf>[0] & Pick<Edit, "all">): Buffer {
  return workOut(before, { ...textsOf(args), all: args.all }).after;
}

function unmasked(
  { old, replacement }: Pick<Edit, "old" | "replacement">,
  before: Buffer,
  secrets: Secrets,
): Pick<Edit, "old" | "replacement"> {
  const original = decodeText(before);
  return { old: secrets.unmask(old, original), replacement: secrets.unmask(replacement, original) };
}

function workOut(before: Buffer, { old, replacement, all }: Omit<Edit, "path">): WorkedOut {
  // Latin-1 gives one character a byte, so bytes outside the match come back as they were.
  const bytes = before.toString("latin1");
  const bom = bytes.startsWith(BOM_BYTES) ? BOM_BYTES : "";
  const text = bytes.slice(bom.length);
  const asBytes = (argument: string): string => Buffer.from(argument).toString("latin1");
  const plan = planEdit(text, asBytes(old), asBytes(replacement));
  const respelled = plan.matches.length === 0 && isUtf8(before) && respell(decodeText(before), old, replacement);
  const { matches, splice } = respelled ? planEdit(text, asBytes(respelled.old), asBytes(respelled.replacement)) : plan;
  const every = all ? findExact(text, asBytes(old), MAX_REPLACED + 1) : [];
  const splices = every.length > 1 ? planEvery(text, every, asBytes(replacement)) : splice ? [splice] : [];
  return { text, matches, every, splices, after: Buffer.from(bom + spliced(text, splices), "latin1") };
}

function spliced(text: string, splices: readonly Splice[]): string {
  const parts = splices.map(({ start, inserted }, at) => text.slice(splices[at - 1]?.end ?? 0, start) + inserted);
  return parts.join("") + text.slice(splices.at(-1)?.end);
}

/** An earlier run's text is there, and `old` matches nowhere but inside it, as after adding a line to another. */
function stillStands(text: string, inserted: string, matches: readonly Span[]): boolean {
  const liesInside = ({ start, end }: Span): boolean => {
    const at = text.lastIndexOf(inserted, start);
    return at !== -1 && at + inserted.length >= end;
  };
  return text.includes(inserted) && matches.every(liesInside);
}

function linesOf(text: string, spans: readonly Span[]): string {
  const lines = spans.slice(0, MAX_LINES_NAMED).map(({ start }) => countNewlines(text, 0, start) + 1);
  return [...new Set(lines), ...(spans.length > MAX_LINES_NAMED ? ["…"] : [])].join(", ");
}

/** A model that is shown the real text usually mends its edit in the next step. */
function realText(target: string, content: Buffer, old: string, context: ToolContext): string {
  const whole = quoteIfSmall(target, content, context);
  if (whole !== undefined)
    return `${lookalikeRemark(whole, old)}Copy old exactly from the file, which holds:\n${whole}`;
  const nearest = nearestText(context.secrets.mask(decodeText(content)), old, quotableChars(context));
  if (!nearest) return "Read the file, then copy old exactly from it.";
  return `${lookalikeRemark(nearest.text, old)}Copy old exactly from the file. The nearest text, from line ${nearest.firstLine}:\n${nearest.text}`;
}
