import { ToolError } from "../core/errors.js";
import type { Tool } from "../tools/tool.js";
import { displayPath } from "../workspace/files/paths.js";
import { decodeText } from "../workspace/files/text-file.js";
import type { Version } from "../workspace/snapshots/version.js";
import { wordsIn } from "./context/mentions.js";
import { openSource } from "./context/source-file.js";
import type { CodingParts } from "./parts.js";
import type { TaskLog } from "./task-log.js";
import type { Check } from "./verify/check.js";
import { damageOf } from "./verify/damage.js";
import { changedTests } from "./verify/tests.js";
import { droppedDefinitions, ORIGINAL_TESTS_COUNT, stoppedParsing, undefinedNames } from "./wording.js";

/** `write` or `edit`, with a word on what the change breaks. Any other tool is returned as it is. */
export function adaptFileTool(tool: Tool, parts: CodingParts, log: TaskLog, check: Check): Tool {
  if (tool.name !== "write" && tool.name !== "edit") return tool;
  const { workspace, scaffold, place } = parts;
  const isWrite = tool.name === "write";
  const textOf = (version: Version): string | undefined => {
    const content = workspace.store.objects.contentOf(version);
    return content && decodeText(content);
  };
  return {
    ...tool,
    async access(args, context) {
      const file = isWrite && scaffold.refusesDamage && (await openSource(String(args.path), place));
      const { dropped } = file ? await damageOf(file.name, file.text, String(args.content)) : { dropped: [] };
      const lost = dropped.filter((name) => !wordsIn(log.text).has(name));
      if (file && lost.length > 0)
        throw new ToolError(`Not written. ${droppedDefinitions(file.name, lost)} Keep them, or use edit.`);
      return (await tool.access?.(args, context)) ?? {};
    },
    async run(args, context) {
      const { mark } = workspace;
      const output = await tool.run(args, context);
      const change = workspace.changesSince(mark).find(({ after }) => after?.kind === "file");
      if (!change) return output;
      const name = displayPath(workspace.root, change.path);
      const [before, after] = [textOf(change.before), textOf(change.after) ?? ""];
      const { broken, dropped, unresolved } = await damageOf(name, before, after, context);
      const isJudged =
        check.isUsers && check.start?.run.ok === false && !parts.testsMayChange && change.before !== null;
      const report = [
        output,
        broken && stoppedParsing(name, broken),
        unresolved.length > 0 && undefinedNames(name, unresolved),
        isWrite && dropped.length > 0 && droppedDefinitions(name, dropped),
        isJudged && (await changedTests([change], check.command, parts)).length > 0 && ORIGINAL_TESTS_COUNT,
      ].filter(Boolean);
      // A capable model may be on its way through a change of several edits.
      if (broken && scaffold.refusesDamage) throw new ToolError(report.join(" "));
      return report.join(" ");
    },
  };
}
