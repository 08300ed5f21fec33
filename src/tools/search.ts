import { z } from "zod";
import { ToolError } from "../core/errors.js";
import { requireTextFile, statIfPresent } from "../workspace/files/text-file.js";
import { ripgrep } from "../workspace/process/ripgrep.js";
import { repeatable } from "./cache/repeatable.js";
import { defineTool } from "./define-tool.js";
import { missingPath } from "./files/missing-path.js";
import { fileFingerprint, readAccess, resolveReadable } from "./files/readable-path.js";
import { offeredIf } from "./offered.js";
import { matchLines, showLines } from "./searching/match-lines.js";
import { nearMatches } from "./searching/near-matches.js";
import type { Tool, ToolContext } from "./tool.js";

const REGEX_SYNTAX = /[\\^$.*+?()[\]{}|]/;
const MAX_CONTEXT_LINES = 50;

const DESCRIPTION =
  "Find lines by regex, as path:line:text. Ignores case unless the pattern has a capital, and skips ignored files. " +
  "path is a file or folder, glob picks files (such as *.ts), and context adds that many lines around each match.";

interface SearchArgs {
  readonly pattern: string;
  readonly path?: string;
  readonly glob?: string;
  readonly context?: number;
}

export function searchTool(terse: boolean): Tool {
  const tool = defineTool({
    name: "search",
    description: terse ? "Find which files and lines contain a word or regex." : DESCRIPTION,
    schema: z.object({
      pattern: z.string(),
      path: z.string().optional(),
      ...offeredIf(!terse, { glob: z.string().optional(), context: z.int().optional() }),
    }),
    effects: "read",
    access: ({ path = "." }) => readAccess(path),
    run: (args, context) => search(args, terse, context),
  });
  return repeatable(tool, ({ path = "." }, context) => fileFingerprint(path as string, context));
}

async function search(args: SearchArgs, terse: boolean, context: ToolContext): Promise<string> {
  const { pattern, path = ".", glob = "" } = args;
  if (pattern === "" || /[\r\n\0]/.test(pattern))
    throw new ToolError("The pattern must be one line of text. Search for a word or phrase.");
  const searched = await resolveReadable(path, context);
  const { target } = searched;
  const stats = await statIfPresent(target);
  if (!stats) throw await missingPath(target, context, "Give a file or folder, or leave path out.");
  if (!stats.isDirectory()) await requireTextFile(target, searched.name, stats);

  const scope = {
    glob: ripgrepGlob(glob, target === context.workspace),
    around: Math.min(Math.max(args.context ?? 0, 0), MAX_CONTEXT_LINES),
  };
  const asRegex = await ripgrep(pattern, "regex", target, context, scope);
  // Models paste code such as f(x) or a[0] without escaping it.
  const tryLiteral = asRegex.matches.length === 0 && asRegex.complete && REGEX_SYNTAX.test(pattern);
  const found = tryLiteral ? await ripgrep(pattern, "literal", target, context, scope) : asRegex;
  const { matches, complete } = found;
  if (matches.length > 0 || !complete) {
    const lines = matchLines(matches, searched, context, scope.around > 0);
    return showLines(lines, complete ? matches.length : undefined, "Use a narrower pattern or path.", context);
  }
  // Plain text always compiles, so what was rejected then is the glob.
  if (glob && found.rejected) throw new ToolError("The glob is not valid. Use one such as *.ts or src/**/*.py.");
  if (asRegex.rejected) {
    throw new ToolError("The pattern is not a valid regex, and no file has it as plain text. Search for a plain word.");
  }
  if (terse) return nearMatches(pattern, searched, context);
  return glob ? "No matches in the files that the glob picks." : "No matches.";
}

/** ripgrep takes a glob with a slash from the workspace's root, while a model may mean it from the folder searched. */
function ripgrepGlob(glob: string, fromRoot: boolean): string | undefined {
  const [, negation, rest] = /^(!?)(?:\.\/)?(.*)$/s.exec(glob) ?? [];
  return rest ? `${negation}${fromRoot ? "" : "**/"}${rest}` : undefined;
}
