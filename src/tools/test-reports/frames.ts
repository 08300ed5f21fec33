import { statSync } from "node:fs";
import { basename, isAbsolute, relative, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { findPaths } from "../../workspace/files/find-paths.js";
import { isInside } from "../../workspace/files/paths.js";
import type { Place } from "../../workspace/place.js";

const LIBRARY = /(?:^|\/)(?:node_modules|(?:site|dist)-packages|vendor|\.cargo|pkg\/mod)\//;
const MAX_SEARCHED_NAMES = 200;
const MAX_SEARCH_MS = 2000;

/**
 * Where in the project each path of a frame lies. A library's path is left out. A runner may have run in a subfolder,
 * and Java and Go give only a package and a file's name, so a relative path that leads nowhere is searched for.
 */
export async function locateInProject(
  written: ReadonlySet<string>,
  { workspace, signal }: Pick<Place, "workspace" | "signal">,
): Promise<Map<string, string>> {
  const located = new Map<string, string>();
  const lost: string[] = [];
  for (const path of written) {
    const absolute = fileAt(workspace, path);
    const own = absolute && isInside(workspace, absolute) && relative(workspace, absolute);
    if (own && !LIBRARY.test(own)) located.set(path, own);
    else if (!absolute && !isAbsolute(path) && !LIBRARY.test(path) && /^[^:]*\.\w+$/.test(path)) lost.push(path);
  }
  const names = [...new Set(lost.map((path) => basename(path)))].filter((name) => /^[\p{L}\p{N}_.-]+$/u.test(name));
  if (names.length === 0 || signal.aborted) return located;
  const pattern = names.length === 1 ? names[0] : `{${names.slice(0, MAX_SEARCHED_NAMES).join(",")}}`;
  const found = await findPaths(`**/${pattern}`, workspace, signal, MAX_SEARCH_MS).catch(() => undefined);
  const candidates = (found?.paths ?? []).filter((path) => !LIBRARY.test(path));
  for (const path of lost) {
    const match = bestMatch(path.replace(/^(?:\.\.?\/)+/, ""), candidates);
    if (match) located.set(path, match);
  }
  return located;
}

function fileAt(workspace: string, path: string): string | undefined {
  try {
    const absolute = path.startsWith("file://") ? fileURLToPath(path) : resolve(workspace, path);
    return statSync(absolute).isFile() ? absolute : undefined;
  } catch {
    return undefined;
  }
}

/** A Go package's path begins with its module's name, which is no folder, so there the longest common end counts. */
function bestMatch(path: string, candidates: readonly string[]): string | undefined {
  const parts = path.split("/");
  for (let skipped = 0; skipped < (path.endsWith(".go") ? parts.length : 1); skipped++) {
    const end = `/${parts.slice(skipped).join("/")}`;
    const match = candidates.find((candidate) => `/${candidate}`.endsWith(end));
    if (match) return match;
  }
  return undefined;
}
