import { relative, resolve } from "node:path";
import { withoutTimings } from "../../core/text.js";
import { isInside } from "../../workspace/files/paths.js";
import { isTestFile } from "../../workspace/files/tested-code.js";

export interface Site {
  /** From the workspace. */
  readonly name: string;
  readonly line: number;
}

/** `path:12`, `path(12,3)` or Python's `"path", line 12`. */
const SITE = /(?<![\w./-])([\w./-]{1,300}\.[A-Za-z]\w{0,5})(?::|\(|", line )(\d{1,7})/g;
const FOREIGN = /(^|\/)(node_modules|site-packages)\//;

/** The places in the workspace that a check's output points to. */
export function sitesIn(output: string, workspace: string): Site[] {
  const sites = new Map<string, Site>();
  for (const [, path = "", line] of output.replaceAll("file://", "").matchAll(SITE)) {
    const target = resolve(workspace, path);
    const name = relative(workspace, target);
    if (isInside(workspace, target) && !FOREIGN.test(name)) sites.set(`${name}:${line}`, { name, line: Number(line) });
  }
  return [...sites.values()];
}

export interface Difference {
  readonly mended: number;
  readonly added: number;
}

/**
 * Compares two failing runs by the lines of the tests that they point to, or where there are none, by their own lines.
 * A test that stops at its first failure has added none if it now stops further on.
 */
export function compareFailures(before: string, after: string, workspace: string): Difference {
  const [old, now] = [before, after].map((output) =>
    sitesIn(output, workspace).filter(({ name }) => isTestFile(name)),
  ) as [Site[], Site[]];
  if (old.length === 0) {
    const [was, is] = [before, after].map((output) => new Set(withoutTimings(output).split("\n"))) as [
      Set<string>,
      Set<string>,
    ];
    return {
      mended: [...was].filter((line) => !is.has(line)).length,
      added: [...is].filter((line) => !was.has(line)).length,
    };
  }
  // It no longer even reaches the tests.
  if (now.length === 0) return { mended: 0, added: old.length };
  const without = (some: Site[], others: Site[]): Site[] =>
    some.filter((site) => !others.some(({ name, line }) => name === site.name && line === site.line));
  const mended = without(old, now);
  const wasHidden = (site: Site): boolean => mended.some(({ name, line }) => name === site.name && line < site.line);
  return { mended: mended.length, added: without(now, old).filter((site) => !wasHidden(site)).length };
}
