import { fitLines, REMARK_CHARS } from "../../core/text.js";
import { displayPath } from "../../workspace/files/paths.js";
import type { Match } from "../../workspace/process/ripgrep.js";
import type { Readable } from "../files/readable-path.js";
import type { ToolContext } from "../tool.js";

export const MAX_SHOWN = 50;

/** As `path:line:text`, for no more matches than can be shown. */
export function matchLines(matches: readonly Match[], searched: Readable, { workspace }: ToolContext): string[] {
  return matches
    .slice(0, MAX_SHOWN)
    .map(
      ({ path, line, text }) =>
        `${path === searched.target ? searched.name : displayPath(workspace, path)}:${line}:${text}`,
    );
}

/** The lines that fit, and `advice` if those aren't all. `total` is undefined when the search stopped early. */
export function showLines(
  lines: readonly string[],
  total: number | undefined,
  advice: string,
  { maxOutputChars }: ToolContext,
): string {
  const shown = fitLines(lines, MAX_SHOWN, maxOutputChars - REMARK_CHARS);
  if (shown.length === total) return shown.join("\n");
  const extent = total === undefined ? "Stopped early: there may be more" : `${shown.length} of ${total} matches shown`;
  return [...shown, `[${extent}. ${advice}]`].join("\n");
}
