import { z } from "zod";
import { defineTool } from "./define-tool.js";
import { missingPath } from "./files/missing-path.js";
import { displayPath, resolvePath } from "./files/paths.js";
import { requireTextFile, statIfPresent } from "./files/text-file.js";
import { type Match, ripgrep } from "./process/ripgrep.js";
import { fitLines, REMARK_CHARS } from "./text.js";
import { type Tool, type ToolContext, ToolError } from "./tool.js";

const MAX_SHOWN = 50;
const MAX_NEAR_WORDS = 4;
const MAX_NEAR_SHOWN = 10;
const REGEX_SYNTAX = /[\\^$.*+?()[\]{}|]/;

export const searchTool: Tool = defineTool({
  name: "search",
  description: "Find which files and lines contain a word or regex.",
  schema: z.object({ pattern: z.string(), path: z.string().optional() }),
  effects: "read",
  access: ({ path = "." }) => ({ paths: [path] }),
  async run({ pattern, path = "." }, context) {
    if (pattern === "" || /[\r\n\0]/.test(pattern))
      throw new ToolError("The pattern must be one line of text. Search for a word or phrase.");
    const { workspace } = context;
    const target = await resolvePath(workspace, path);
    const stats = await statIfPresent(target);
    if (!stats) throw await missingPath(target, context, "Give a file or folder, or leave path out.");
    if (!stats.isDirectory()) await requireTextFile(target, displayPath(workspace, target), stats);

    const asRegex = await ripgrep(pattern, "regex", target, context);
    // Models paste code such as f(x) or a[0] without escaping it.
    const tryLiteral = asRegex.matches.length === 0 && asRegex.complete && REGEX_SYNTAX.test(pattern);
    const { matches, complete } = tryLiteral ? await ripgrep(pattern, "literal", target, context) : asRegex;
    if (matches.length === 0 && complete) {
      if (!asRegex.rejected) return nearMatches(pattern, target, context);
      throw new ToolError(
        "The pattern is not a valid regex, and no file has it as plain text. Search for a plain word.",
      );
    }
    const lines = matchLines(matches, workspace);
    const shown = fitLines(lines, MAX_SHOWN, context.maxOutputChars - REMARK_CHARS);
    if (complete && shown.length === lines.length) return shown.join("\n");
    const extent = complete ? `${shown.length} of ${lines.length} matches shown` : "Stopped early: there may be more";
    return [...shown, `[${extent}. Use a narrower pattern or path.]`].join("\n");
  },
});

function matchLines(matches: readonly Match[], workspace: string): string[] {
  return matches.map((match) => `${displayPath(workspace, match.path)}:${match.line}:${match.text}`);
}

/** Small models search for a phrase or a guessed declaration. Its rarest word is usually what they are after. */
async function nearMatches(pattern: string, target: string, context: ToolContext): Promise<string> {
  const words = [
    ...new Set(
      pattern
        .replace(/\\./g, " ")
        .toLowerCase()
        .match(/\w{3,}/g),
    ),
  ].filter((word) => word !== pattern);
  const longest = words.sort((a, b) => b.length - a.length).slice(0, MAX_NEAR_WORDS);
  const found = await Promise.all(
    longest.map(async (word) => ({ word, ...(await ripgrep(word, "literal", target, context)) })),
  );
  const [rarest] = found
    .filter(({ matches }) => matches.length > 0)
    .sort((a, b) => a.matches.length - b.matches.length);
  if (!rarest) return "No matches. Search for one other word, or read a file.";
  const lines = fitLines(matchLines(rarest.matches, context.workspace), MAX_NEAR_SHOWN, context.maxOutputChars / 2);
  return [`No matches for the whole pattern. Some lines with "${rarest.word}":`, ...lines].join("\n");
}
