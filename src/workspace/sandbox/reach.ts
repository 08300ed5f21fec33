import { dirname } from "node:path";
import { absolutePath, resolvePath } from "../files/paths.js";

const MAX_NAMED = 200;

export function ancestorsOf(path: string): string[] {
  return dirname(path) === path ? [] : [dirname(path), ...ancestorsOf(dirname(path))];
}

/** Where each word of the command would lead as a path. This finds the secrets that lie outside all scans. */
export async function namedPaths(command: string, workspace: string): Promise<string[]> {
  const words = command.replace(/\$HOME\b|\$\{HOME\}/g, "~").match(/[^\s'"`=<>;|&(),]+/g) ?? [];
  const paths = [...new Set(words)].filter((word) => /[./_]/.test(word)).slice(0, MAX_NAMED);
  return Promise.all(paths.map((path) => resolvePath(workspace, path).catch(() => absolutePath(workspace, path))));
}
