import { lstat, readFile } from "node:fs/promises";
import { join } from "node:path";
import ignore, { type Ignore } from "ignore";
import { decodeText } from "./text-file.js";
import { advance, compileParts, type WildcardPart } from "./wildcards.js";

const MAX_IGNORE_FILE_BYTES = 64 * 1024;
/** `ignore` backtracks, so each `*` or `**` in a line can multiply its time by the length of the path. */
const MAX_STARS = 3;
/** Each costs far more than an ordinary line. Real files have a handful. */
const MAX_STARRY_LINES = 50;
const MAX_LINE_CHARS = 1000;

type Matcher = Pick<Ignore, "test">;

/** Later files override earlier ones. */
export const IGNORE_FILES = [".git/info/exclude", ".gitignore", ".ignore"];

/** Those in force in a folder, innermost first. Paths are from the root, and a folder's ends in "/". */
export type IgnoreRules = readonly { readonly folder: string; readonly matcher: Matcher }[];

/** Adds a folder's own ignore files, if `names` shows any, to the rules around it. */
export async function rulesInside(
  root: string,
  folder: string,
  names: readonly string[],
  outer: IgnoreRules,
): Promise<IgnoreRules> {
  const present = IGNORE_FILES.filter((file) => names.includes(file.split("/")[0] as string));
  if (present.length === 0) return outer;
  const texts = await Promise.all(present.map((name) => readIgnoreFile(join(root, folder, name))));
  const matchers = await matchersFor(texts.join("\n").split(/\r?\n/));
  return [...matchers.reverse().map((matcher) => ({ folder, matcher })), ...outer];
}

async function matchersFor(lines: readonly string[]): Promise<Matcher[]> {
  // A file may be named "...", which the matcher otherwise refuses as a relative path.
  const ordinary = (run: readonly string[]): Matcher =>
    ignore({ ignoreCase: false, allowRelativePaths: true }).add(run);
  const matchers: Matcher[] = [];
  let run: string[] = [];
  let starry = 0;
  for (const line of lines.filter((each) => each.length <= MAX_LINE_CHARS && !each.startsWith("#"))) {
    if ((line.match(/\*+/g)?.length ?? 0) <= MAX_STARS) run.push(line);
    else if (++starry <= MAX_STARRY_LINES) {
      matchers.push(ordinary(run), await starryMatcher(line.trimEnd()));
      run = [];
    }
  }
  return [...matchers, ordinary(run)];
}

async function starryMatcher(line: string): Promise<Matcher> {
  const negated = line.startsWith("!");
  const pattern = line.replace(/^!|\/$/g, "").replaceAll("(", "\\(");
  const first = await compileParts((pattern.includes("/") ? pattern : `**/${pattern}`).split("/").filter(Boolean));
  return {
    test(path) {
      let step = { matched: false, below: new Set([first as WildcardPart]) };
      for (const name of path.split("/").filter(Boolean)) step = advance(step.below, name);
      const matched = step.matched && (path.endsWith("/") || !line.endsWith("/"));
      return { ignored: matched && !negated, unignored: matched && negated };
    },
  };
}

async function readIgnoreFile(path: string): Promise<string> {
  const stats = await lstat(path).catch(() => undefined);
  return stats?.isFile() && stats.size <= MAX_IGNORE_FILE_BYTES
    ? readFile(path)
        .then(decodeText)
        .catch(() => "")
    : "";
}

export function isIgnored(path: string, rules: IgnoreRules): boolean {
  for (const { folder, matcher } of rules) {
    const { ignored, unignored } = matcher.test(path.slice(folder.length));
    if (ignored || unignored) return ignored;
  }
  return false;
}
