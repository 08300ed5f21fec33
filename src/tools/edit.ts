import { z } from "zod";
import { ToolError } from "../core/errors.js";
import { countNewlines } from "../core/text.js";
import { writeAtomically } from "../workspace/files/atomic-write.js";
import { displayPath, resolvePath } from "../workspace/files/paths.js";
import { decodeText, loadForChange, statIfPresent } from "../workspace/files/text-file.js";
import { defineTool } from "./define-tool.js";
import type { Span } from "./editing/find-spans.js";
import { nearestText } from "./editing/nearest-text.js";
import { planEdit } from "./editing/plan-edit.js";
import { escapeArgument, markLines, textArgument } from "./editing/text-argument.js";
import { missingPath } from "./files/missing-path.js";
import { quotableChars, quoteIfSmall } from "./files/quote.js";
import type { Tool, ToolContext } from "./tool.js";

const BOM_BYTES = "\xef\xbb\xbf";

export function editTool(escapeFlag: boolean): Tool {
  return defineTool({
    name: "edit",
    description: "Replace text in a file. old is the wrong line, copied exactly. new is the corrected line.",
    schema: z.object({ path: z.string(), old: z.string(), new: z.string(), ...escapeArgument(escapeFlag) }),
    effects: "write",
    access(args) {
      const [old, replacement] = textsOf(args);
      return {
        paths: [args.path],
        change: `${markLines("-", old).replace(/\n$/, "")}\n${markLines("+", replacement)}`,
      };
    },
    run: (args, context) => edit(args.path, ...textsOf(args), context),
  });
}

function textsOf(args: { old: string; new: string; escaped?: boolean }): [old: string, replacement: string] {
  const [old, replacement] = [textArgument(args.old, args.escaped), textArgument(args.new, args.escaped)];
  if (old === "") {
    throw new ToolError(
      "old is empty. To add text, put a line of the file in old, and that line plus yours in new. To create a file, use write.",
    );
  }
  if (old === replacement) {
    throw new ToolError("old and new are the same. Put the file's present text in old, and the changed text in new.");
  }
  return [old, replacement];
}

async function edit(path: string, old: string, replacement: string, context: ToolContext): Promise<string> {
  const { workspace, memory } = context;
  const target = await resolvePath(workspace, path);
  const name = displayPath(workspace, target);
  const stats = await statIfPresent(target);
  if (!stats) throw await missingPath(target, context, "To create it, use write.");
  const before = await loadForChange(target, name, stats);
  if (before.length === 0) throw new ToolError(`${name} is empty. Use write.`);

  // Latin-1 gives one character a byte, so bytes outside the match come back as they were.
  const bytes = before.toString("latin1");
  const bom = bytes.startsWith(BOM_BYTES) ? BOM_BYTES : "";
  const text = bytes.slice(bom.length);
  const asBytes = (argument: string): string => Buffer.from(argument).toString("latin1");
  const { matches, splice } = planEdit(text, asBytes(old), asBytes(replacement));

  const earlier = memory.insertedBy([target, old, replacement]);
  if (earlier !== undefined && stillStands(text, earlier, matches)) return `This edit is already applied to ${name}.`;
  if (matches.length > 1) {
    const lines = [...new Set(matches.map(({ start }) => lineAt(text, start)))].join(", ");
    throw new ToolError(
      `Not edited: old matches more than once in ${name}, at lines ${lines}. Add nearby text to old so that it matches once.`,
    );
  }
  if (!splice) {
    const problem = matches.length > 0 ? `old is indented differently in ${name}` : `old was not found in ${name}`;
    throw new ToolError(`Not edited: ${problem}. ${realText(target, before, old, context)}`);
  }
  const after = Buffer.from(bom + text.slice(0, splice.start) + splice.inserted + text.slice(splice.end), "latin1");
  if (after.equals(before)) {
    throw new ToolError(`Not edited: that would change nothing in ${name}. ${realText(target, before, old, context)}`);
  }

  await writeAtomically(target, after, stats);
  context.changes?.noteChange(target, before, after);
  memory.noteEdited(target, before, after);
  memory.noteInserted([target, old, replacement], splice.inserted);
  return `Edited ${name} at line ${lineAt(text, splice.start)}.`;
}

/** An earlier run's text is there, and `old` matches nowhere but inside it, as after adding a line to another. */
function stillStands(text: string, inserted: string, matches: readonly Span[]): boolean {
  const liesInside = ({ start, end }: Span): boolean => {
    const at = text.lastIndexOf(inserted, start);
    return at !== -1 && at + inserted.length >= end;
  };
  return text.includes(inserted) && matches.every(liesInside);
}

function lineAt(text: string, position: number): number {
  return countNewlines(text, 0, position) + 1;
}

/** A model that is shown the real text usually mends its edit in the next step. */
function realText(target: string, content: Buffer, old: string, context: ToolContext): string {
  const whole = quoteIfSmall(target, content, context);
  if (whole !== undefined) return `Copy old exactly from the file, which holds:\n${whole}`;
  const nearest = nearestText(decodeText(content), old, quotableChars(context));
  if (!nearest) return "Read the file, then copy old exactly from it.";
  return `Copy old exactly from the file. The nearest text, from line ${nearest.firstLine}:\n${nearest.text}`;
}
