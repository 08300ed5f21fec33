import { readFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { z } from "zod";
import { ToolError } from "../core/errors.js";
import { clip, counted, fitLines, listed, oneLine, REMARK_CHARS } from "../core/text.js";
import { planRename, type RenamePlan } from "../workspace/names/rename.js";
import { DOUBTS, type RenamedFile, type Uncertainty } from "../workspace/names/renaming.js";
import { defineTool } from "./define-tool.js";
import { describeFailure } from "./failure.js";
import type { FileMemory } from "./files/file-memory.js";
import { scaledLines } from "./output/limits.js";
import type { Tool, ToolContext } from "./tool.js";

const MAX_UNSURE_LINES = 12;
const MAX_COLUMNS = 100;

const HEADINGS: Readonly<Record<Uncertainty, string>> = {
  unknown: "Not renamed, since it is unknown what these refer to. Edit those that mean it:",
  guessed: "Renamed, although the object's type is unknown:",
  string: "Left in strings:",
  namesake: "Left, as other things of that name:",
  comment: "Left in comments:",
  text: "Left in other files:",
};

export function renameTool(terse: boolean): Tool {
  /** What is applied is what was shown for approval. A conversation makes one change at a time. */
  const shown = new WeakMap<FileMemory, { readonly call: string; readonly plan: RenamePlan }>();
  const tool = defineTool({
    name: "rename",
    description: terse ? "Rename a definition." : "Rename a function, class, variable or Class.method in all files.",
    schema: z.object({ name: z.string(), to: z.string() }),
    effects: "write",
    async access({ name, to }, context) {
      const plan = await planRename(name, to, context);
      shown.set(context.memory, { call: JSON.stringify([name, to]), plan });
      const paths = plan.files.map(({ path }) => join(context.workspace, path));
      return { paths, change: context.secrets.mask(plan.files.flatMap(changedLines).join("\n")) };
    },
    async run({ name, to }, context) {
      const approved = shown.get(context.memory);
      shown.delete(context.memory);
      const plan = approved?.call === JSON.stringify([name, to]) ? approved.plan : await planRename(name, to, context);
      await writeAll(plan.files, context);
      return report(plan, context);
    },
  });
  return { ...tool, recordsChanges: true };
}

/** A rename adds and removes no line. */
function changedLines({ path, before, after }: RenamedFile): string[] {
  const old = before.split(/\r?\n/);
  return after
    .split(/\r?\n/)
    .flatMap((line, at) => (line === old[at] ? [] : [` ${oneLine(path)}:${at + 1}`, `-${old[at]}`, `+${line}`]));
}

/** All files or none. */
async function writeAll(
  files: readonly RenamedFile[],
  { workspace, writeFile, memory, signal }: ToolContext,
): Promise<void> {
  const changes = files.map(({ path, before, after }) => ({
    path,
    target: join(workspace, path),
    before: Buffer.from(before),
    after: Buffer.from(after),
  }));
  for (const { path, target, before } of changes) {
    const present = await readFile(target);
    if (present.equals(before)) continue;
    const isSame = present.toString() === before.toString();
    throw new ToolError(
      `Not renamed: ${isSame ? `the encoding of ${path} is not UTF-8. Use edit.` : `${path} has just changed. Make the call again.`}`,
    );
  }
  for (const [at, { path, target, after }] of changes.entries()) {
    try {
      signal.throwIfAborted();
      await writeFile(target, after);
    } catch (error) {
      for (const written of changes.slice(0, at)) await writeFile(written.target, written.before);
      throw new ToolError(
        `Not renamed, and no file is changed, since ${path} could not be written. ${describeFailure(error)}`,
      );
    }
  }
  for (const { target, before, after } of changes) memory.noteEdited(target, before, after);
}

function report({ dottedName, newName, path, files, count, unsure }: RenamePlan, context: ToolContext): string {
  const lines = DOUBTS.flatMap((doubt) =>
    unsure
      .filter((place) => place.doubt === doubt)
      .map(
        ({ path, line, text }, at) =>
          `${at === 0 ? `${HEADINGS[doubt]}\n` : ""}${oneLine(path)}:${line}:${clip(text.trim(), MAX_COLUMNS)}`,
      ),
  );
  const fitting = fitLines(lines, scaledLines(MAX_UNSURE_LINES, context), context.maxOutputChars / 2 - REMARK_CHARS);
  return [
    `Renamed ${dottedName} to ${newName} in ${counted(count, "place")}, in ${listed(files.map((file) => oneLine(file.path)))}.`,
    ...(basename(path) === `${dottedName}.java`
      ? [`Java needs the file named alike: move ${path} to ${newName}.java.`]
      : []),
    ...fitting,
    ...(fitting.length < lines.length ? [`[${lines.length - fitting.length} more. Use search to see them.]`] : []),
  ].join("\n");
}
