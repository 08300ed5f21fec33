import { resolve } from "node:path";
import { z } from "zod";
import { ToolError } from "../core/errors.js";
import { fitLines, REMARK_CHARS } from "../core/text.js";
import { findPaths, patternRoots } from "../workspace/files/find-paths.js";
import { displayPath } from "../workspace/files/paths.js";
import { repeatable } from "./cache/repeatable.js";
import { defineTool } from "./define-tool.js";
import { scaledLines } from "./output/limits.js";
import type { Tool, ToolContext } from "./tool.js";

const MAX_SHOWN = 100;
const MAX_PATTERN_CHARS = 1000;
const MAX_EXPANSIONS = 1000;
const TIME_LIMIT_MS = 10_000;
/** Without it, a small model answers as if it had read the files. */
const NAMES_ONLY = "[Names only. To see inside, call read or search.]";

const DESCRIPTION = "List the paths that match a pattern, such as src/**/*.ts, shallow ones first.";

export function globTool(terse: boolean): Tool {
  return repeatable(
    defineTool({
      name: "glob",
      description: terse ? "List more file names. Shows no content." : DESCRIPTION,
      schema: z.object({ pattern: z.string() }),
      effects: "read",
      access({ pattern }) {
        if (pattern === "") throw new ToolError("The pattern is empty. Use **/* for all files.");
        if (pattern.length > MAX_PATTERN_CHARS) throw new ToolError("The pattern is too long. Use a shorter one.");
        if (mostExpansions(pattern) > MAX_EXPANSIONS) throw new ToolError("Too many {} choices. Use * instead.");
        return { paths: patternRoots(pattern) };
      },
      run: ({ pattern }, context) => glob(pattern, terse, context),
    }),
  );
}

async function glob(pattern: string, terse: boolean, context: ToolContext): Promise<string> {
  const { workspace, signal, maxOutputChars } = context;
  let found = await findPaths(pattern, workspace, signal, TIME_LIMIT_MS);
  // Models write *.py for "every Python file".
  if (found.paths.length === 0 && !pattern.includes("/")) {
    found = await findPaths(`**/${pattern}`, workspace, signal, TIME_LIMIT_MS);
  }
  const { paths, complete } = found;
  if (paths.length === 0 && complete) return "No files match. Try a wider pattern, such as **/*";
  const names = paths.map((path) => displayPath(workspace, resolve(workspace, path)) + (path.endsWith("/") ? "/" : ""));
  const shown = fitLines(names, scaledLines(MAX_SHOWN, context), maxOutputChars - REMARK_CHARS);
  if (complete && shown.length === paths.length) return [...shown, ...(terse ? [NAMES_ONLY] : [])].join("\n");
  const extent = complete ? `${shown.length} of ${paths.length} shown` : "Stopped early: there may be more";
  return [...shown, `[${extent}. Use a narrower pattern, such as one folder.]`].join("\n");
}

/** An upper bound, since braces are expanded in memory before the walk begins. */
function mostExpansions(pattern: string): number {
  const choices = (group: string): number => {
    const [, from, to] = /^(-?\d+|.)\.\.(-?\d+|.)/.exec(group) ?? [];
    const value = (end: string): number => (/\d/.test(end) ? Number(end) : end.charCodeAt(0));
    return group.split(",").length * (from && to ? Math.abs(value(to) - value(from)) + 1 : 1);
  };
  return pattern
    .split("{")
    .slice(1)
    .reduce((product, group) => product * choices(group), 1);
}
