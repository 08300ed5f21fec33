import { fitLines, REMARK_CHARS } from "../../core/text.js";
import { displayPath } from "../../workspace/files/paths.js";
import type { FoundLine, Match } from "../../workspace/process/ripgrep.js";
import type { Readable } from "../files/readable-path.js";
import { scaledLines } from "../output/limits.js";
import type { ToolContext } from "../tool.js";

export function maxShown(context: ToolContext): number {
  return scaledLines(50, context);
}

/**
 * As `path:line:text`, for no more matches than can be shown. `grouped` gives each its lines of context, as
 * `path-line-text`, and puts `--` between stretches, as grep does.
 */
export function matchLines(
  matches: readonly Match[],
  searched: Readable,
  context: ToolContext,
  grouped = false,
): string[] {
  return matches.slice(0, maxShown(context)).map((match, at) => {
    const { path, before, after } = match;
    const name = path === searched.target ? searched.name : displayPath(context.workspace, path);
    const nearby = ({ line, text }: FoundLine): string => `${name}-${line}-${text}`;
    const previous = matches[at - 1];
    const follows = previous?.path === path && previous.line + previous.after.length + 1 === match.line - before.length;
    const gap = grouped && previous && !follows ? ["--"] : [];
    return [...gap, ...before.map(nearby), `${name}:${match.line}:${match.text}`, ...after.map(nearby)].join("\n");
  });
}

/** The lines that fit, and `advice` if those aren't all. `total` is undefined when the search stopped early. */
export function showLines(
  lines: readonly string[],
  total: number | undefined,
  advice: string,
  context: ToolContext,
): string {
  const shown = fitLines(lines, maxShown(context), context.maxOutputChars - REMARK_CHARS);
  if (shown.length === total) return shown.join("\n");
  const extent = total === undefined ? "Stopped early: there may be more" : `${shown.length} of ${total} matches shown`;
  return [...shown, `[${extent}. ${advice}]`].join("\n");
}
