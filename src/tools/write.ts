import { isUtf8 } from "node:buffer";
import { z } from "zod";
import { ToolError } from "../core/errors.js";
import { counted, countLines } from "../core/text.js";
import { displayPath, resolvePath } from "../workspace/files/paths.js";
import { decodeText, loadForChange, statIfPresent } from "../workspace/files/text-file.js";
import { defineTool } from "./define-tool.js";
import { inFormOf } from "./editing/file-form.js";
import { lineDiff } from "./editing/line-diff.js";
import { ESCAPED, textArgument } from "./editing/text-argument.js";
import { quoteIfSmall } from "./files/quote.js";
import { offeredIf } from "./offered.js";
import type { Tool, ToolContext } from "./tool.js";

const DESCRIPTION =
  "Create a file, with its folders, or replace one that you have read in full. For a small change, use edit.";

export function writeTool(terse: boolean, escapeFlag: boolean): Tool {
  const tool = defineTool({
    name: "write",
    description: terse ? "Create a new file." : DESCRIPTION,
    schema: z.object({ path: z.string(), content: z.string(), ...offeredIf(escapeFlag, ESCAPED) }),
    effects: "write",
    async access({ path, content, escaped }, context) {
      const text = textArgument(content, escaped);
      return {
        paths: [path],
        unmasks: true,
        change: lineDiff(await replacedText(path, context).catch(() => ""), text).join("\n"),
      };
    },
    run: ({ path, content, escaped }, context) => write(path, textArgument(content, escaped), context),
  });
  return { ...tool, recordsChanges: true };
}

/** What a write would replace, for the person who approves it. A file that the model has not seen is never replaced. */
async function replacedText(path: string, { workspace, memory, secrets }: ToolContext): Promise<string> {
  const target = await resolvePath(workspace, path);
  const stats = await statIfPresent(target);
  const present = stats && (await loadForChange(target, path, stats));
  return present && memory.knows(target, present) ? secrets.mask(decodeText(present)) : "";
}

/** What a call would put in place of this content. */
export function previewWrite(before: Buffer | undefined, args: { content: string; escaped?: boolean }): Buffer {
  const text = textArgument(args.content, args.escaped);
  return Buffer.from(before?.length ? inFormOf(before.toString(), text) : text);
}

async function write(path: string, text: string, context: ToolContext): Promise<string> {
  if (path.endsWith("/")) throw new ToolError("That path names a folder. Add a file name; its folders are created.");
  const target = await resolvePath(context.workspace, path);
  const name = displayPath(context.workspace, target);
  const stats = await statIfPresent(target);
  const present = stats && (await loadForChange(target, name, stats));
  const content = previewWrite(present, { content: context.secrets.unmask(text, present ? decodeText(present) : "") });
  const unchanged = present?.equals(content);
  if (!unchanged) {
    if (present?.length) requireSeen(target, name, present, context);
    await context.writeFile(target, content);
  }
  context.memory.noteWritten(target, content);
  if (unchanged) return `${name} already has this content.`;
  return `${stats ? "Replaced" : "Created"} ${name} (${counted(countLines(text), "line")}).`;
}

/** Small models replace files that they never read with placeholders. */
function requireSeen(target: string, name: string, present: Buffer, context: ToolContext): void {
  // The model sees such bytes as U+FFFD, so it can't write them back.
  if (!isUtf8(present))
    throw new ToolError(`Not written: the encoding of ${name} is not UTF-8, so bytes would be lost. Use edit.`);
  if (context.memory.knows(target, present)) return;
  const text = quoteIfSmall(target, present, context);
  throw new ToolError(
    text === undefined
      ? `Not written: ${name} exists and you have not seen all that it holds now. Use edit, or read all of it first.`
      : `Not written: ${name} exists. Use edit, or write again and keep what should stay. It holds:\n${text}`,
  );
}
