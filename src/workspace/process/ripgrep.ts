import { spawn } from "node:child_process";
import { once } from "node:events";
import { compareText, headOf } from "../../core/text.js";
import { SKIPPED_FOLDERS } from "../files/find-paths.js";
import { isInside } from "../files/paths.js";
import type { Place } from "../place.js";
import { locate } from "../protected.js";
import type { Secrets } from "../secrets/filter.js";
import { isSecret } from "../secrets.js";

const TIME_LIMIT_MS = 20_000;
/** Far more than is shown, so that which matches are shown seldom depends on thread timing. */
const MAX_OUTPUT_CHARS = 500_000;

const MAX_COLUMNS = 200;
/** A line is masked before it is cut, so that the cut leaves no start of a token. */
const SPARE_COLUMNS = 200;
const LINE_CUT = " [... omitted end of long line]";

const FLAGS = [
  "--no-config",
  "--no-messages",
  "--no-require-git",
  "--hidden",
  ...SKIPPED_FOLDERS.map((name) => `--glob=!${name}`),
  "--no-context-separator",
  "--smart-case",
  "--crlf",
  "--color=never",
  "--no-heading",
  "--with-filename",
  "--null",
  "--line-number",
  `--max-columns=${MAX_COLUMNS + SPARE_COLUMNS}`,
  "--max-columns-preview",
];

export interface FoundLine {
  readonly line: number;
  readonly text: string;
}

export interface Match extends FoundLine {
  readonly path: string;
  /** Lines of context. One that is near two matches goes with only one of them. */
  readonly before: readonly FoundLine[];
  readonly after: readonly FoundLine[];
}

export interface SearchScope {
  readonly glob?: string;
  /** How many lines of context each match gets on either side. */
  readonly around?: number;
}

export interface Matches {
  /** By path, then line. */
  readonly matches: readonly Match[];
  /** False when ripgrep was stopped at the limit of time or output. */
  readonly complete: boolean;
  /** ripgrep could not compile the pattern or the glob. */
  readonly rejected: boolean;
}

/** `path` is absolute, so it can't be taken for a flag or for stdin. Links below it are not followed. */
export async function ripgrep(
  pattern: string,
  syntax: "regex" | "literal",
  path: string,
  { workspace, signal, env, secrets, state = [] }: Place,
  { glob, around = 0 }: SearchScope = {},
): Promise<Matches> {
  // The package throws on import where it has no binary, which should cost only this tool.
  const { rgPath } = await import("@vscode/ripgrep");
  const args = [
    // Of two globs the later wins, so this one can't bring back what FLAGS leave out.
    ...(glob ? ["NFC", "NFD"].map((form) => `--glob=${glob.normalize(form)}`) : []),
    ...FLAGS,
    `--context=${around}`,
    ...(syntax === "literal" ? ["--fixed-strings"] : []),
    ...["--regexp", pattern, "--", path],
  ];
  const child = spawn(rgPath, args, {
    cwd: workspace,
    env,
    signal,
    timeout: TIME_LIMIT_MS,
    stdio: ["ignore", "pipe", "pipe"],
  });
  let output = "";
  let complained = false;
  child.stdout.setEncoding("utf8").on("data", (chunk: string) => {
    output += chunk;
    if (output.length > MAX_OUTPUT_CHARS) child.kill();
  });
  child.stderr.on("data", () => {
    complained = true;
  });
  const [exitCode] = await once(child, "close");
  const matches = await withoutPrivate(parseMatches(output, around, secrets), path, workspace, state);
  // An unreadable file also gives exit code 2, but --no-messages keeps that off stderr.
  return { matches, complete: exitCode !== null, rejected: exitCode === 2 && complained };
}

/** Secrets and curb's own state are searched only where the call names them, since that asks the user. */
async function withoutPrivate(
  matches: Match[],
  searched: string,
  workspace: string,
  state: readonly string[],
): Promise<Match[]> {
  const own = [...(await locate(workspace, state)).values()].filter((place) => !isInside(place, searched));
  const isPrivate = (path: string): boolean =>
    (path !== searched && isSecret(path) && !isSecret(`${searched}/`)) || own.some((place) => isInside(place, path));
  const withheld = new Set([...new Set(matches.map(({ path }) => path))].filter(isPrivate));
  return matches.filter(({ path }) => !withheld.has(path));
}

/**
 * Records are `path NUL line:text LF`, with "-" for ":" in a line of context. A path may hold line breaks, so the
 * output is split at the NULs.
 */
function parseMatches(output: string, around: number, secrets: Secrets): Match[] {
  const matches: (Match & { after: FoundLine[] })[] = [];
  let before: FoundLine[] = [];
  let [path = "", ...records] = output.split("\0");
  for (const record of records) {
    const [head = "", number, mark, text = ""] = /^(\d+)([:-])([^\n]*)\n/.exec(record) ?? [];
    const found = { line: Number(number), text: fitted(secrets.mask(text.trimEnd())) };
    const latest = matches.at(-1);
    if (mark === ":") {
      matches.push({ path, ...found, before, after: [] });
      before = [];
    } else if (mark) (latest?.path === path && found.line - latest.line <= around ? latest.after : before).push(found);
    // A notice about binary content follows a file's matches, on a line that starts with that file's path.
    const rest = record.slice(head.length);
    path = rest.startsWith(`${path}: `) ? rest.slice(rest.indexOf("\n", path.length) + 1) : rest;
  }
  return matches.sort((a, b) => compareText(a.path, b.path) || a.line - b.line);
}

function fitted(line: string): string {
  return line.length > MAX_COLUMNS ? headOf(line, MAX_COLUMNS) + LINE_CUT : line;
}
