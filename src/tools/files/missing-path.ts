import { basename, dirname, join, relative } from "node:path";
import { ToolError } from "../../core/errors.js";
import { likeness } from "../../core/likeness.js";
import { oneLine } from "../../core/text.js";
import { findPaths } from "../../workspace/files/find-paths.js";
import { folderEntries } from "../../workspace/files/folder.js";
import { displayPath, isInside } from "../../workspace/files/paths.js";
import type { ToolContext } from "../tool.js";

const MAX_SUGGESTIONS = 3;
const MIN_LIKENESS = 0.55;
const LOOK_AROUND_MS = 500;

/** Says that a path doesn't exist, with the workspace's nearest names, or else with `advice`. */
export async function missingPath(path: string, context: ToolContext, advice: string): Promise<ToolError> {
  const { workspace, signal } = context;
  const folder = dirname(path);
  // The walk is cut short in a large tree, so the path's own folder is asked apart.
  const siblings = isInside(workspace, folder) ? await folderEntries(folder).catch(() => []) : [];
  const { paths } = await findPaths("**/*", workspace, signal, LOOK_AROUND_MS);
  const near = [...new Set([...siblings.map((name) => join(relative(workspace, folder), name)), ...paths])]
    .map((candidate) => ({ candidate, score: likeness(basename(path), basename(candidate)) }))
    .filter(({ score }) => score >= MIN_LIKENESS)
    .sort((a, b) => b.score - a.score)
    .slice(0, MAX_SUGGESTIONS)
    .map(({ candidate }) => oneLine(candidate));
  const next = near.length > 0 ? `Did you mean ${near.join(" or ")}?` : advice;
  return new ToolError(`${displayPath(workspace, path)} does not exist. ${next}`);
}
