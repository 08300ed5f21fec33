import { relative, resolve } from "node:path";
import { isInside } from "../../workspace/files/paths.js";
import type { CheckRun } from "./check-run.js";

export interface FailureSite {
  /** From the workspace. */
  readonly name: string;
  readonly line: number;
}

/** `path:12`, `path(12,3)` or Python's `"path", line 12`. */
const SITE = /(?<![\w./-])([\w./-]{1,300}\.[A-Za-z]\w{0,5})(?::|\(|", line )(\d{1,7})/g;
const FOREIGN = /(^|\/)(node_modules|site-packages)\//;

/** The places in the workspace that a run's failures point to, or with an unknown runner its output. */
export function sitesIn({ output, report }: CheckRun, workspace: string): FailureSite[] {
  const frames = report?.failures.flatMap((failure) => failure.frames) ?? [];
  const sites = new Map<string, FailureSite>(frames.map(({ path, line }) => [`${path}:${line}`, { name: path, line }]));
  for (const [, path = "", line] of output.replaceAll("file://", "").matchAll(SITE)) {
    const target = resolve(workspace, path);
    const name = relative(workspace, target);
    if (isInside(workspace, target) && !FOREIGN.test(name)) sites.set(`${name}:${line}`, { name, line: Number(line) });
  }
  return [...sites.values()];
}
