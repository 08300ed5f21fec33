import { z } from "zod";
import { ToolError } from "../core/errors.js";
import { requireTextFile, statIfPresent } from "../workspace/files/text-file.js";
import { ripgrep } from "../workspace/process/ripgrep.js";
import { repeatable } from "./cache/repeatable.js";
import { defineTool } from "./define-tool.js";
import { missingPath } from "./files/missing-path.js";
import { fileFingerprint, readAccess, resolveReadable } from "./files/readable-path.js";
import { matchLines, showLines } from "./searching/match-lines.js";
import { nearMatches } from "./searching/near-matches.js";
import type { Tool } from "./tool.js";

const REGEX_SYNTAX = /[\\^$.*+?()[\]{}|]/;

const search = defineTool({
  name: "search",
  description: "Find which files and lines contain a word or regex.",
  schema: z.object({ pattern: z.string(), path: z.string().optional() }),
  effects: "read",
  access: ({ path = "." }) => readAccess(path),
  async run({ pattern, path = "." }, context) {
    if (pattern === "" || /[\r\n\0]/.test(pattern))
      throw new ToolError("The pattern must be one line of text. Search for a word or phrase.");
    const searched = await resolveReadable(path, context);
    const { target } = searched;
    const stats = await statIfPresent(target);
    if (!stats) throw await missingPath(target, context, "Give a file or folder, or leave path out.");
    if (!stats.isDirectory()) await requireTextFile(target, searched.name, stats);

    const asRegex = await ripgrep(pattern, "regex", target, context);
    // Models paste code such as f(x) or a[0] without escaping it.
    const tryLiteral = asRegex.matches.length === 0 && asRegex.complete && REGEX_SYNTAX.test(pattern);
    const { matches, complete } = tryLiteral ? await ripgrep(pattern, "literal", target, context) : asRegex;
    if (matches.length === 0 && complete) {
      if (!asRegex.rejected) return nearMatches(pattern, searched, context);
      throw new ToolError(
        "The pattern is not a valid regex, and no file has it as plain text. Search for a plain word.",
      );
    }
    const lines = matchLines(matches, searched, context);
    return showLines(lines, complete ? matches.length : undefined, "Use a narrower pattern or path.", context);
  },
});

export const searchTool: Tool = repeatable(search, ({ path = "." }, context) =>
  fileFingerprint(path as string, context),
);
